package cdf_test

import "testing"

func TestAssets(t *testing.T) {
	add := func(id, fields string) step {
		return send("/assets", `{"externalId":"`+id+`","name":"n"`+fields+`}`).created()
	}
	move := func(id, patch string) step {
		return send("/assets/update", `{"externalId":"`+id+`","update":{"parentExternalId":`+patch+`}}`)
	}
	const underRoot = `,"parentExternalId":"root"`
	rules(t, map[string][]step{
		"a name is required and limited": {send("/assets", "{}").refused(), send("/assets", "{"+filled("name", 141)+"}").refused()},
		"an external id is taken once":   {add("root", ""), add("root", "").duplicates(409, named("root"))},
		"a parent comes first":           {add("child", underRoot).fails(400, "Reference to unknown parent with externalId root")},
		"an asset stays in its tree": {
			add("root", ""), add("other", ""), add("x", underRoot), add("y", underRoot),
			move("y", `{"set":"x"}`).gives(`{"parentExternalId":"x"}`), move("x", `{"set":"y"}`).refused(),
			move("x", `{"set":"other"}`).refused(), move("other", `{"set":"root"}`).refused(), move("x", `{"setNull":true}`).refused(),
		},
		"a parent is deleted only with its children": {
			add("root", ""), add("x", underRoot), send("/assets/delete", named("root")).refused(),
			send("/assets/delete", named("root", "x")), send("/assets/byids", named("x")).misses("Asset ids not found", named("x")),
		},
	})
}
