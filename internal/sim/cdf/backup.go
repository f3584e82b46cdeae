package cdf

import (
	"maps"
	"slices"
)

// Backup is what a server's projects held at one time. It can be restored any number of times.
type Backup struct {
	projects map[string]contents
}

type contents struct {
	created   int64
	series    []timeSeries
	events    []event
	dataSets  []dataSet
	pipelines []pipeline
	spaces    map[string]space
	nodes     map[instanceID]node
}

// Backup copies all objects and datapoints.
func (s *Server) Backup() *Backup {
	s.mu.Lock()
	defer s.mu.Unlock()
	backup := &Backup{projects: map[string]contents{}}
	for name, p := range s.projects {
		p.lock()
		backup.projects[name] = contents{p.created, p.series.rows(), p.events.rows(), p.dataSets.rows(), p.pipelines.rows(), p.spaces, p.nodes}.detached()
		p.unlock()
	}
	return backup
}

// Restore puts back what was backed up, under the same ids, and drops all that
// came later. Ids that have been given out since are not given again. Tokens
// stay valid.
func (s *Server) Restore(backup *Backup) {
	for name := range backup.projects {
		s.project(name) // a server other than the one backed up may not have it yet
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, p := range s.projects {
		saved := backup.projects[name].detached()
		p.lock()
		p.created, p.deletes = max(p.created, saved.created), nil
		p.series.reset(saved.series)
		p.events.reset(saved.events)
		p.dataSets.reset(saved.dataSets)
		p.pipelines.reset(saved.pipelines)
		p.spaces, p.nodes, p.lingering = saved.spaces, saved.nodes, nil
		p.unlock()
	}
}

// detached returns a copy that writes to c do not reach, nor the other way round.
func (c contents) detached() contents {
	c.series, c.pipelines = slices.Clone(c.series), slices.Clone(c.pipelines)
	c.spaces, c.nodes = maps.Collect(maps.All(c.spaces)), maps.Collect(maps.All(c.nodes))
	// A series that has outlived its node is as good as gone.
	c.series = slices.DeleteFunc(c.series, func(ts timeSeries) bool { return ts.InstanceID != nil && c.nodes[*ts.InstanceID].serial != ts.node })
	for i := range c.series {
		c.series[i].points = c.series[i].points.clone()
	}
	for i := range c.pipelines {
		c.pipelines[i].runs = slices.Clip(c.pipelines[i].runs)
	}
	return c
}

func (t *table[T]) rows() []T {
	rows := make([]T, len(t.inOrder))
	for i, row := range t.inOrder {
		rows[i] = *row
	}
	return rows
}

func (t *table[T]) reset(rows []T) {
	t.inOrder = nil
	clear(t.index)
	for _, row := range rows {
		t.add(row)
	}
}
