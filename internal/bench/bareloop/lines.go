package main

import (
	"os"
	"strconv"
)

// linesBuffer is how much is written at once. It fits the processor's cache.
const linesBuffer = 256 << 10

// toCSV writes one file. No name has a character that needs quotes.
func toCSV(w *worker, jobs <-chan job) {
	w.writeLines(jobs, "match_id,time,time_ns,seq,name,path,web_id,value,text,quality,substituted\n", func(j job) [4]string {
		return [...]string{j.WebID + ",", ",", ",0," + j.Name + "," + j.Path + "," + j.WebID + ",", ",,good,false\n"}
	})
}

// toJSONLines writes one file.
func toJSONLines(w *worker, jobs <-chan job) {
	w.writeLines(jobs, "", func(j job) [4]string {
		return [...]string{`{"match_id":"` + j.WebID + `","time":"`, `","time_ns":`, `,"seq":0,` + describe(j) + `"value":`, afterValue + "\n"}
	})
}

// describe and afterValue are the members of a row in JSON, before and after its value.
func describe(j job) string {
	return `"name":` + quote(j.Name) + `,"path":` + quote(j.Path) + `,"web_id":"` + j.WebID + `",`
}

const afterValue = `,"text":null,"quality":"good","substituted":false}`

// writeLines puts a job's constant parts around the time, the nanoseconds and the value of each row.
func (w *worker) writeLines(jobs <-chan job, header string, constants func(job) [4]string) {
	file, out := createFile(), []byte(header)
	for j := range jobs {
		w.decode(j)
		parts := constants(j)
		for i, at := range w.times {
			out = appendTableTime(append(out, parts[0]...), at)
			out = strconv.AppendInt(append(out, parts[1]...), at.UnixNano(), 10)
			out = strconv.AppendFloat(append(out, parts[2]...), w.values[i], 'g', -1, 64)
			if w.values[i] == float64(int64(w.values[i])) {
				out = append(out, ".0"...)
			}
			if out = append(out, parts[3]...); len(out) >= linesBuffer {
				must(file.Write(out))
				out = out[:0]
			}
		}
	}
	must(file.Write(out))
	check(file.Sync())
	check(file.Close())
}

// createFile gives a worker a file of its own in the table's folder.
func createFile() *os.File {
	check(os.MkdirAll(*address, 0o700))
	return must(os.CreateTemp(*address, ""))
}
