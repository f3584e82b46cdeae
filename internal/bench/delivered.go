package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"
)

// delivered counts the datapoints that CDF holds, by asking CDF. No contestant's own count is trusted.
func delivered(ctx context.Context, cdfURL string) (total int64, err error) {
	type item struct {
		ID int64 `json:"id"`
	}
	var all []item
	for query := map[string]any{"limit": 1000}; ; {
		var page struct {
			Items      []item
			NextCursor string
		}
		if err := postCDF(ctx, cdfURL, "/timeseries/list", query, &page); err != nil {
			return 0, err
		}
		if all, query["cursor"] = append(all, page.Items...), page.NextCursor; page.NextCursor == "" {
			break
		}
	}
	for chunk := range slices.Chunk(all, 100) {
		var reply struct {
			Items []struct{ Datapoints []struct{ Count int64 } }
		}
		if err := postCDF(ctx, cdfURL, "/timeseries/data/list", map[string]any{
			"items": chunk, "start": 0, "end": time.Now().Add(time.Hour).UnixMilli(), "aggregates": []string{"count"}, "granularity": "1000d", "limit": 100,
		}, &reply); err != nil {
			return 0, err
		}
		for _, series := range reply.Items {
			for _, point := range series.Datapoints {
				total += point.Count
			}
		}
	}
	return total, nil
}

func postCDF(ctx context.Context, cdfURL, path string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, cdfURL+"/api/v1/projects/"+project+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer any"}, "Content-Type": {"application/json"}}
	if out == nil {
		return fetch(request, discard)
	}
	return fetch(request, func(body io.Reader) error { return json.NewDecoder(body).Decode(out) })
}

func fetch(request *http.Request, read func(io.Reader) error) error {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", request.URL.Path, response.Status)
	}
	return read(response.Body)
}

func discard(body io.Reader) error {
	_, err := io.Copy(io.Discard, body)
	return err
}
