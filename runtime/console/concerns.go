package console

import (
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	// overdue is the wait for a poll that is worth a look. farBehind is such a lag, and the wait that counts as an outage.
	overdue   = time.Minute
	farBehind = 5 * time.Minute
)

// concern is something that needs attention, with what to do about it.
type concern struct {
	Badge badge
	Kind  api.Kind
	// Page is the subject's own, if it has one, and List has the rows concerned.
	Subject, Page, List string
	What, Advice        string
}

type concerns []concern

// about returns them with their subject, for a page that has several.
func (c concerns) about(kind api.Kind, name string) concerns {
	for i := range c {
		c[i].Kind, c[i].Subject, c[i].Page = kind, kindInWords(kind)+" "+name, resourceLink(kind, name)
	}
	return c
}

func kindInWords(kind api.Kind) string { return capitalised(kind.InWords()) }

func (c *concerns) add(when bool, b badge, list, what, advice string) {
	if when {
		*c = append(*c, concern{Badge: b, List: list, What: what, Advice: advice})
	}
}

func (c concerns) sorted() concerns {
	slices.SortStableFunc(c, func(a, b concern) int { return a.Badge.Tone.urgency() - b.Badge.Tone.urgency() })
	return c
}

// folded keeps the first few of each sort and counts the rest, since one outage fails every task.
func (c concerns) folded() (shown concerns) {
	const few = 2
	type sort struct {
		api.Kind
		badge
	}
	var sorts []sort
	alike := map[sort]concerns{}
	for _, one := range c {
		s := sort{one.Kind, one.Badge}
		if alike[s] = append(alike[s], one); len(alike[s]) == 1 {
			sorts = append(sorts, s)
		}
	}
	for _, s := range sorts {
		all := alike[s]
		if rest := len(all) - few; rest > 1 {
			all = append(all[:few], concern{
				Badge: s.badge, List: link(rosterPage(s.Kind), "attention", "yes"), What: "And " + text(rest) + " more, among the " + strings.ToLower(kindInWords(s.Kind)) + "s.",
			})
		}
		shown = append(shown, all...)
	}
	return shown
}

func ofNode(n api.Node) (c concerns) {
	c.add(n.State == api.NodeLost, badgeOf(n.State), "", "It has stopped answering, and its work goes to the others.", "Check its machine and its log.")
	return c
}

// ofEndpoint leaves out failures among answers, which are tried again.
func ofEndpoint(contact api.Contact) (c concerns) {
	b := contactBadge(contact)
	c.add(b.Tone == bad, b, "", "Its last requests failed, "+ago(contact.At)+".",
		"Check that the server is up, that the runtime's machine reaches it, and that the login is valid.")
	c.add(b.Tone == warning && contact.Answered == 0, b, "", "It turned its last requests away as too busy or unavailable, "+ago(contact.At)+".",
		"Check the server, or lower the endpoint's limits.")
	return c
}

func ofPattern(kind api.Kind, p api.PatternState) (c concerns) {
	n, noun := p.Counts, kind.Noun()
	left := func(action string) string { return leftoversLink(kind, p.Name, action) }
	preview := "`tagsync preview " + argument(p.Name) + "` shows how it stands now."
	firstLine, _, _ := strings.Cut(p.Error, "\n")
	c.add(p.Error != "", badge{"schedule", warning}, link("runs", "name", p.Name, "kind", string(kind)), "Its scheduled run failed or left something out: "+firstLine, preview)
	c.add(n.Conflicts > 0, badge{"conflicts", warning}, left("conflict"), api.Count(n.Conflicts, noun)+" in conflict, and not written.", "")
	c.add(n.Missing > 0, badgeOf("missing"), left("missing"), api.Count(n.Missing, noun)+" Missing at the destination.",
		`With create_missing = "manual", `+"`terraform apply` creates what is Missing.")
	c.add(n.OutOfSync > 0, badgeOf("out of sync"), left("out of sync"), api.Count(n.OutOfSync, noun)+" Out of Sync.", preview)
	c.add(n.Total == 0 && p.Error == "", badge{"empty", warning}, "", "It selects nothing.", "Check the selection, and that the login may read what it names.")
	return c
}

func ofTask(t api.TaskState, silence time.Duration) (c concerns) {
	name, following := argument(t.Name), t.State == api.TaskFollowing
	c.add(t.Error != "", badgeOf(api.TaskFailing), "", asSentence(t.Error), "It keeps trying, and copies what it missed once the cause is gone.")
	state := taskBadge(t, silence)
	c.add(state.Word != t.State, state, "", "Its next poll is "+length(silence.Truncate(time.Second))+" overdue.",
		"Check that the source answers, and that its endpoint's limits allow for this many tags.")
	c.add(t.Stopped > 0, badgeOf(api.TagStopped), link("task", "name", t.Name, "state", api.TagStopped)+"#list", api.Count(t.Stopped, "tag")+" stopped by an error.",
		"The other tags go on.")
	c.add(t.State == api.TaskPaused, badgeOf(api.TaskPaused), "", "No values are moved.", "`tagsync resume "+name+"` lets it go on, and catch up.")
	c.add(following && t.Lag() > farBehind, badge{"behind", warning}, "", "A tag is "+length(t.Lag())+" behind its source.", "Check that the destination keeps up.")
	c.add(following && t.Tags == 0, badge{"empty", warning}, "", "It has no tags, so no values are moved.", "Check what is selected, and that it is paired.")
	c.add(following && t.Tags > 0 && t.Off == t.Tags, badge{"all off", warning}, "", "All its tags are switched off, so no values are moved.", "Check which tags the task switches off.")
	c.add(t.OpenIncidents > 0, badge{"incidents", warning}, link("incidents", "task", t.Name, "state", "open"), api.Count(t.OpenIncidents, "incident")+" not repaired yet.",
		"Each is repaired by itself once its cause is gone. Only a skipped one waits for `tagsync repair "+name+"`.")
	c.add(t.Rejected > 0, badge{"rejected", warning}, link("rejects", "name", t.Name), api.Count(t.Rejected, "value")+" not stored as the source has them.", "")
	c.add(t.Extra > 0, badge{"extra", warning}, link("task", "name", t.Name, "with", "extra")+"#list", api.Count(t.Extra, "value")+" only at the destination.",
		"Check whether something else writes to these tags.")
	for _, notice := range t.Notices {
		planned := strings.HasPrefix(notice, api.NoticeOfHours)
		c.add(planned, badge{"waiting", quiet}, "", notice, "")
		c.add(!planned, badge{"notice", warning}, "", notice, "")
	}
	return c
}
