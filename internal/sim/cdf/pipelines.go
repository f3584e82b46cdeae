package cdf

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"
)

const (
	runSuccess = "success"
	runFailure = "failure"
	runSeen    = "seen"
)

// pipelineFields are the fields of an extraction pipeline that its creator chooses.
type pipelineFields struct {
	ExternalID    string            `json:"externalId"`
	Name          string            `json:"name"`
	DataSetID     int64             `json:"dataSetId"`
	Description   *string           `json:"description,omitempty"`
	Source        *string           `json:"source,omitempty"`
	Documentation *string           `json:"documentation,omitempty"`
	Metadata      map[string]string `json:"metadata,omitempty"`
}

type pipeline struct {
	stamps
	pipelineFields
	LastSuccess int64   `json:"lastSuccess,omitempty"`
	LastFailure int64   `json:"lastFailure,omitempty"`
	LastSeen    int64   `json:"lastSeen,omitempty"`
	LastMessage *string `json:"lastMessage,omitempty"`
	runs        []run   // by serial
}

type run struct {
	ID          int64   `json:"id"`
	Status      string  `json:"status"`
	Message     *string `json:"message,omitempty"`
	CreatedTime int64   `json:"createdTime"`
	serial      int64
}

func (p pipeline) externalID() *string { return &p.ExternalID }

func (p *pipelineFields) validate() error {
	return cmp.Or(
		checkFilled("externalId", &p.ExternalID, maxExternalIDLength),
		checkFilled("name", &p.Name, 140),
		checkInternalID("dataSetId", &p.DataSetID),
		checkLength("description", p.Description, 500),
		checkLength("source", p.Source, 255),
		checkLength("documentation", p.Documentation, 10_000),
	)
}

func (s *Server) createPipelines(p *project, r *request) (reply, error) {
	sent, err := decodeItems[pipelineFields](r, maxItems)
	if err != nil {
		return reply{}, err
	}
	var refs references
	rows := make([]pipeline, len(sent))
	for i := range sent {
		if err := sent[i].validate(); err != nil {
			return reply{}, err
		}
		rows[i].pipelineFields = sent[i]
		refs.add(&sent[i].DataSetID)
	}
	p.lock()
	defer p.unlock()
	if err := p.pipelines.admit(rows, refs, http.StatusBadRequest); err != nil {
		return reply{}, err
	}
	for i := range rows {
		rows[i].stamps = p.newStamps(r.now)
		p.pipelines.add(rows[i])
	}
	return jsonReply(http.StatusOK, items[pipeline]{rows}), nil
}

func (p *project) pipelineNamed(externalID *string) (*pipeline, error) {
	if externalID == nil {
		return nil, errors.New("the pipeline's externalId is required")
	}
	found, err := p.pipelines.resolve([]identifier{{ExternalID: externalID}}, lookup{maxItems: 1})
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

func checkRunStatuses(statuses ...string) error {
	for _, status := range statuses {
		if status != runSuccess && status != runFailure && status != runSeen {
			return fmt.Errorf("status must be success, failure or seen, not %q", status)
		}
	}
	return nil
}

func (s *Server) createRun(p *project, r *request) (reply, error) {
	sent, err := decodeItems[struct {
		ExternalID  *string `json:"externalId"`
		Status      string  `json:"status"`
		Message     *string `json:"message"`
		CreatedTime *int64  `json:"createdTime"`
	}](r, 1)
	if err != nil {
		return reply{}, err
	}
	in := sent[0]
	p.lock()
	defer p.unlock()
	line, err := p.pipelineNamed(in.ExternalID)
	if err := cmp.Or(checkRunStatuses(in.Status), checkLength("message", in.Message, 1000), err); err != nil {
		return reply{}, err
	}
	origin := p.newStamps(r.now)
	added := run{origin.ID, in.Status, in.Message, orElse(origin.CreatedTime, in.CreatedTime), origin.serial}
	line.record(added)
	type namedRun struct {
		run
		ExternalID string `json:"externalId"`
	}
	return jsonReply(http.StatusOK, items[namedRun]{[]namedRun{{added, line.ExternalID}}}), nil
}

func (p *pipeline) record(r run) {
	p.runs, p.LastSeen = append(p.runs, r), r.CreatedTime
	switch r.Status {
	case runSuccess:
		p.LastSuccess, p.LastMessage = r.CreatedTime, r.Message
	case runFailure:
		p.LastFailure, p.LastMessage = r.CreatedTime, r.Message
	}
}

type runFilter struct {
	ExternalID  *string    `json:"externalId"`
	Statuses    []string   `json:"statuses"`
	CreatedTime timeBounds `json:"createdTime"`
	Message     struct {
		Substring string `json:"substring"`
	} `json:"message"`
}

func (f *runFilter) matches(r run) bool {
	return (len(f.Statuses) == 0 || slices.Contains(f.Statuses, r.Status)) && f.CreatedTime.include(r.CreatedTime) &&
		strings.Contains(orElse("", r.Message), f.Message.Substring)
}

// listRuns answers with the last reported run first.
func (s *Server) listRuns(p *project, r *request) (reply, error) {
	var in struct {
		paging
		Filter runFilter `json:"filter"`
	}
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	line, err := p.pipelineNamed(in.Filter.ExternalID)
	if err := cmp.Or(checkRunStatuses(in.Filter.Statuses...), err); err != nil {
		return reply{}, err
	}
	return page(in.paging, line.ID, func(newest int64) iter.Seq2[int64, run] {
		return func(yield func(int64, run) bool) {
			for _, run := range slices.Backward(line.runs) {
				if (newest == 0 || run.serial <= newest) && in.Filter.matches(run) && !yield(run.serial, run) {
					return
				}
			}
		}
	})
}
