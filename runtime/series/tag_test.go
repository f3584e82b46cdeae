package series

import "testing"

func TestTagIDKnowsItsArchive(t *testing.T) {
	archive := Archive{GUID: "AB-12"}
	if id := NewTagID(archive.GUID, 7); id != "ab-12/7" {
		t.Errorf("id = %q, want it in lower case", id)
	}
	for id, want := range map[TagID]bool{"ab-12/7": true, "cd-34/7": false, "ab-12": false, "ab-12/x": false, "ab-12/2147483648": false, "": false} {
		if id.In(archive) != want {
			t.Errorf("%q in the archive = %v, want %v", id, !want, want)
		}
	}
}
