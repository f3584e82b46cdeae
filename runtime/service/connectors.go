package service

import (
	"fmt"
	"path/filepath"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/cdf"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/cds"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/files"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/kafka"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/stage"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// opener opens the endpoints of the runtime that has a home.
type opener struct {
	home     home.Dir
	allowed  folders
	register connector.Register
}

// open is the one place that names concrete connectors.
func (o opener) open(e api.Endpoint, limiter *transport.Limiter) (c control.Connection, err error) {
	switch {
	case e.PI != nil:
		var source *pi.Source
		if source, err = pi.New(*e.PI, limiter); err == nil {
			c.Source, c.Destination = source, pi.NewDestination(source, *e.PI, o.register)
		}
	case e.CDF != nil:
		c.Destination, err = cdf.New(*e.CDF, limiter)
	case e.CDS != nil:
		c.Destination, err = cds.New(*e.CDS, limiter)
	case e.Stage != nil:
		folder := o.home.File("stage")
		if e.Stage.HasPath() {
			if folder, err = o.allowed.holding(api.Path{"stage", "file"}, e.StageFile()); err != nil {
				return c, err
			}
		}
		var store *stage.Destination
		if store, err = stage.New(e, folder, limiter); err == nil {
			c.Destination, c.Outlet = store, store
		}
	case e.Files != nil:
		c.Outlet, err = o.openFiles(e.Files, limiter)
	case e.Kafka != nil:
		c.Outlet, err = kafka.New(e.Kafka, limiter)
	default:
		err = fmt.Errorf("no connector opens a %s endpoint", e.Type())
	}
	return c, err
}

func (o opener) openFiles(settings *api.Files, limiter *transport.Limiter) (*files.Tables, error) {
	scratch := o.home.File("scratch")
	switch {
	case settings.S3 != nil:
		return files.InS3(settings.S3, scratch, limiter)
	case settings.Azure != nil:
		return files.InAzure(settings.Azure, scratch, limiter)
	case !settings.HasPath():
		return files.InFolder(string(o.home), filepath.Join("files", *settings.Folder), scratch, limiter), nil
	}
	allowed, err := o.allowed.holding(api.Path{"files", "folder"}, *settings.Folder)
	if err != nil {
		return nil, err
	}
	return files.InFolder(allowed, *settings.Folder, scratch, limiter), nil
}
