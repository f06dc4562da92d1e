package etcd

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// scanJSON reads a line of etcd's zap logger or of kine's logrus.
func scanJSON(text []byte) (Line, bool) {
	line := Line{pairs: text}
	var when, logger jsonscan.Value
	for it := jsonscan.Iterate(text); it.Next(); {
		switch string(it.Key) {
		case "level", "severity":
			if line.Level == 0 {
				line.Level = parseLevel(it.Value.Raw())
			}
		case "ts", "time", "timestamp":
			if when == nil || string(it.Key) == "ts" {
				when = it.Value
			}
		case "msg", "message":
			if line.quoted == nil || string(it.Key) == "msg" {
				line.quoted = it.Value
			}
		case "logger":
			logger = it.Value
		case "caller":
			line.caller = it.Value.Raw()
		case "log":
			return Line{}, false // A shipper's record, which may repeat the members of the entry in it.
		case "kind", "apiVersion":
			if line.Level == 0 && line.caller == nil {
				return Line{}, false // An audit event, which can be very long.
			}
		}
	}
	if line.Level == 0 || !line.quoted.IsString() {
		return Line{}, false
	}
	line.Message = line.quoted.Raw()
	switch {
	case isEtcdCaller(line.caller, logger.Raw()):
		line.Program, line.encoding = Etcd, zapJSON
	case line.caller == nil && isKineMessage(line.Message):
		line.Program, line.encoding = Kine, logrusJSON
	default:
		return Line{}, false
	}
	var length int
	if line.Time, length = scan.ReadDateTime(when.Raw()); length > 0 {
		return line, true
	}
	// Programs that embed etcd can leave zap's default, a Unix time.
	instant, ok := scan.Epoch(when)
	line.Time = scan.DateTime{Wall: instant, Zoned: true}
	return line, ok
}

// scanConsole reads what follows the time in zap's console encoding.
func scanConsole(when scan.DateTime, text []byte) (Line, bool) {
	level, rest := cutWord(text)
	line := Line{Program: Etcd, Level: parseLevel(level), Time: when, encoding: zapConsole}
	if line.Level == 0 {
		return Line{}, false
	}
	line.caller, rest = cutWord(rest)
	if !bytes.Contains(line.caller, []byte(".go:")) {
		line.logger = line.caller
		line.caller, rest = cutWord(rest)
	}
	if !isEtcdCaller(line.caller, line.logger) {
		return Line{}, false
	}
	line.Message = rest
	if i := bytes.Index(rest, []byte(`{"`)); i > 0 && (rest[i-1] == '\t' || rest[i-1] == ' ') {
		line.Message, line.pairs = scan.TrimRight(rest[:i]), rest[i:]
	}
	return line, true
}

// isEtcdCaller reports whether zap's DIRECTORY/FILE:LINE is in etcd's server.
// etcd's client, which the API server holds, is in v3@VERSION or clientv3.
func isEtcdCaller(caller, logger []byte) bool {
	path, _, _ := bytes.Cut(caller, []byte(".go:"))
	directory, _, hasDirectory := bytes.Cut(path, []byte("/"))
	if !hasDirectory || len(path) == len(caller) || string(logger) == "etcd-client" {
		return false
	}
	if scan.HasPrefix(directory, "v3@") {
		return string(logger) == "raft" // A module of its own since 3.6.
	}
	if scan.HasPrefix(directory, "bbolt@") {
		return string(logger) == "bbolt"
	}
	return ownDirectories[string(directory)] || ownFiles[string(path)]
}

// ownDirectories have names that only etcd uses.
var ownDirectories = setOf(
	"etcdserver", "etcdmain", "etcdhttp", "rafthttp", "mvcc", "traceutil",
	"v2auth", "v2discovery", "v2http", "v2stats", "v3alarm", "v3compactor", "v3discovery", "v3rpc",
)

// ownFiles are the files that log in directories with common names.
var ownFiles = setOf(
	"api/capability",
	"apply/apply", "apply/backend", "apply/uber_applier",
	"auth/range_perm_cache", "auth/simple_token", "auth/store",
	"backend/backend", "backend/batch_tx", "backend/config_linux", "backend/verify",
	"embed/config", "embed/config_logging", "embed/config_tracing", "embed/etcd", "embed/serve",
	"featuregate/feature_gate",
	"fileutil/fileutil", "fileutil/purge",
	"flags/flag", "flags/ignored",
	"lease/lessor",
	"membership/cluster", "membership/confstate", "membership/downgrade", "membership/store", "membership/storev2",
	"netutil/netutil",
	"osutil/interrupt_unix",
	"raft/log", "raft/log_unstable", "raft/logger", "raft/node", "raft/raft", "raft/status", "raft/storage",
	"read/read",
	"schedule/schedule",
	"schema/actions", "schema/alarm", "schema/auth_roles", "schema/auth_users", "schema/confstate",
	"schema/membership", "schema/migration", "schema/schema",
	"snap/db", "snap/snapshotter",
	"storage/backend", "storage/quota", "storage/util",
	"transport/listener",
	"txn/range", "txn/txn", "txn/util",
	"verify/verify",
	"version/downgrade", "version/monitor",
	"wal/file_pipeline", "wal/repair", "wal/util", "wal/wal",
)

func setOf(names ...string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
