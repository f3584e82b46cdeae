package cli

import (
	"log/slog"

	"gopkg.in/natefinch/lumberjack.v2"
)

type logFlags struct {
	LogFormat string `env:"TAGSYNC_LOG_FORMAT" enum:"text,json" default:"text" help:"text or json."`
	LogLevel  string `env:"TAGSYNC_LOG_LEVEL" enum:"debug,info,warn,error" default:"info" help:"debug, info, warn or error."`
	LogFile   string `help:"Log to this file, of which five older ones of 10 MB are kept. Default: standard error." placeholder:"FILE"`
}

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

// withLog hands do the log, and fails at once if its file cannot be written.
func (f logFlags) withLog(con console, do func(*slog.Logger) error) error {
	out := con.err
	if f.LogFile != "" {
		file := &lumberjack.Logger{Filename: f.LogFile, MaxSize: 10, MaxBackups: 5}
		if _, err := file.Write(nil); err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it buffers nothing
		out = file
	}
	options := &slog.HandlerOptions{Level: logLevels[f.LogLevel]}
	log := slog.New(slog.NewTextHandler(out, options))
	if f.LogFormat == "json" {
		log = slog.New(slog.NewJSONHandler(out, options))
	}
	err := do(log)
	if err == nil || (f.LogFile == "" && f.LogFormat != "json") {
		return err
	}
	log.Error("the runtime failed", "error", err)
	if f.LogFile == "" {
		return errLogged
	}
	return err
}
