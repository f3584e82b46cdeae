package cds

import (
	"maps"
	"net/http"
	"strings"
)

func (c *call) metadataKey(key string) string {
	if c.quirks[metadataKeysIgnoreCase] {
		return strings.ToLower(key)
	}
	return key
}

func (c *call) getMetadata(st *stream) (reply, error) { return c.json(http.StatusOK, st.metadata) }

func (c *call) getMetadataValue(st *stream) (reply, error) {
	if value, ok := st.metadata[c.metadataKey(c.ids[1])]; ok {
		return c.json(http.StatusOK, value)
	}
	return reply{}, refuse(http.StatusNotFound, "There is no metadata key %q.", c.ids[1])
}

func (c *call) putMetadata(st *stream) (reply, error) {
	var given map[string]string
	if err := c.decode(&given); err != nil {
		return reply{}, err
	}
	clear(st.metadata)
	for key, value := range given {
		st.metadata[c.metadataKey(key)] = value
	}
	return c.getMetadata(st)
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// patchMetadata applies a JSON Patch whole or not at all.
func (c *call) patchMetadata(st *stream) (reply, error) {
	var steps []struct {
		Op, Path string
		Value    *string
	}
	if err := c.decode(&steps); err != nil {
		return reply{}, err
	}
	patched := maps.Clone(st.metadata)
	for _, step := range steps {
		if strings.LastIndex(step.Path, "/") != 0 || step.Path == "/" || (step.Value == nil && step.Op != "remove") {
			return reply{}, badRequest("A step needs a path to one key, and a value unless it removes.")
		}
		key := c.metadataKey(unescapePointer.Replace(step.Path[1:]))
		switch old, exists := patched[key]; {
		case step.Op == "test":
			if !exists || old != *step.Value {
				return reply{}, refuse(http.StatusPreconditionFailed, "The test of %q failed.", key)
			}
		case step.Op != "add" && step.Op != "replace" && step.Op != "remove":
			return reply{}, badRequest("The operation %q is not supported.", step.Op)
		case step.Op != "add" && !exists:
			return reply{}, refuse(http.StatusConflict, "There is no metadata key %q.", key)
		case step.Op == "remove":
			delete(patched, key)
		default:
			patched[key] = *step.Value
		}
	}
	st.metadata = patched
	return c.getMetadata(st)
}

func (*call) deleteMetadata(st *stream) (reply, error) {
	clear(st.metadata)
	return noContent, nil
}

func (c *call) getTags(st *stream) (reply, error) { return c.json(http.StatusOK, st.tags) }

func (c *call) putTags(st *stream) (reply, error) {
	var tags []string
	if err := c.decode(&tags); err != nil {
		return reply{}, err
	}
	st.tags = tags
	return c.getTags(st)
}

func (*call) deleteTags(st *stream) (reply, error) {
	st.tags = []string{}
	return noContent, nil
}
