package pi

import (
	"net/http"
	"slices"
	"strings"
)

const assetServerName = "AF01"

func (c *call) home() error {
	return c.reply(http.StatusOK, object{{"Links", object{
		{"Self", c.link()}, {"AssetServers", c.link("assetservers")}, {"DataServers", c.link("dataservers")}, {"System", c.link("system")},
	}}})
}

func (c *call) system() error {
	title, version := "PI Web API 2023 SP1", "1.19.0.621"
	if c.quirks.has(version2018) {
		title, version = "PI Web API 2018 SP1", "1.11.1.5383"
	}
	return c.reply(http.StatusOK, object{{"ProductTitle", title}, {"ProductVersion", version}, {"Links", object{
		{"Self", c.link("system")}, {"UserInfo", c.link("system", "userinfo")}, {"Status", c.link("system", "status")},
	}}})
}

func (c *call) userInfo() error {
	return c.reply(http.StatusOK, object{
		{"IdentityType", "WindowsIdentity"}, {"Name", c.user}, {"IsAuthenticated", true},
		{"SID", "S-1-5-21-0-0-0-1001"}, {"ImpersonationLevel", "Impersonation"},
	})
}

func (c *call) systemStatus() error {
	now := ticksOf(c.now)
	return c.reply(http.StatusOK, object{
		{"UpTimeInMinutes", (now - c.started).seconds() / 60}, {"State", "Running"}, {"CacheInstances", 1}, {"ServerTime", now},
	})
}

func (c *call) assetServers() error {
	guid, path := guidOf(assetServerName), `\\`+assetServerName
	id := assetServerKind.encode(c.form, guid, path)
	return c.replyServer(assetServerKind, assetServerName, object{
		{"WebId", id}, {"Id", guid.String()}, {"Name", assetServerName}, {"Description", ""}, {"Path", path},
		{"IsConnected", true}, {"ServerVersion", "2.10.9.593"}, {"ServerTime", ticksOf(c.now)},
		{"ExtendedProperties", object{}}, {"Links", object{{"Self", c.link("assetservers", id)}}},
	})
}

func (c *call) dataServers() error {
	a, id := c.archive, c.dataServerID(c.form)
	connection := object{{"IsConnected", true}, {"ServerVersion", "3.4.445.688"}, {"ServerTime", ticksOf(c.now)}}
	if c.quirks.has(notConnected) && !c.archiveUsed.Load() {
		connection = object{{"IsConnected", false}, {"ServerVersion", ""}}
	}
	identity := object{{"WebId", id}, {"Id", a.guid.String()}, {"Name", a.name}, {"Path", a.path()}}
	return c.replyServer(dataServerKind, a.name, slices.Concat(identity, connection, object{{"Links", object{
		{"Self", c.link("dataservers", id)},
		{"Points", c.link("dataservers", id, "points")},
		{"EnumerationSets", c.link("dataservers", id, "enumerationsets")},
	}}}))
}

func (c *call) dataServerID(form byte) string {
	return dataServerKind.encode(form, c.archive.guid, c.archive.path())
}

// replyServer answers with the only server of its kind: in a list, or bare if it was asked for.
func (c *call) replyServer(kind objectKind, name string, server object) error {
	wantName, wantPath := c.param("name"), c.param("path")
	switch {
	case len(c.args) > 0:
		if err := checkServerID(kind, name, c.args[0]); err != nil {
			return err
		}
	case wantName == "" && wantPath == "":
		return c.reply(http.StatusOK, items([]any{server}))
	case !strings.EqualFold(wantName, name) && !strings.EqualFold(wantPath, `\\`+name):
		return notFound("Server not found: '%s'.", wantName+wantPath)
	}
	return c.reply(http.StatusOK, server)
}

func checkServerID(kind objectKind, name, text string) error {
	id, err := kind.decode(text)
	if err == nil && !id.numbered(guidOf(name)) && !strings.EqualFold(id.path, `\\`+name) {
		return notFound("Server not found: '%s'.", text)
	}
	return err
}

func (c *call) checkDataServer(id string) error {
	return checkServerID(dataServerKind, c.archive.name, id)
}
