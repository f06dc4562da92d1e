package problem

import "github.com/klogtrace/klogtrace/internal/model"

// fromKine are the signs of a database's own words, in kine's log and in the errors that it hands to the API server.
func fromKine(texts ...string) []Sign {
	return []Sign{{From: Storage, Any: texts}, {Has: []string{"rpc error: "}, Any: texts}}
}

var kine = []*Problem{
	{
		Kind: StorageFull, Reason: "database", Signs: append(
			fromKine("database or disk is full", "disk I/O error: no space left", "The table 'kine' is full", "could not extend file", "SQLSTATE 53100"),
			Sign{From: Storage, When: isOfKine, Any: []string{"o space left on device", "failed available disk storage check"}}),
		Calm: retryCalm, Critical: always, Breaks: storage,
		Title:   "kine's database or its disk is full, so writes fail",
		Meaning: "The database has no room to write. Reads still work.",
		Advice:  "Free space on the disk of the database's file. kine has no quota and no alarm, so writes work again at once.",
		Sample:  "problems/storage_full-database.log",
	},
	{
		Kind: EtcdFailure, Reason: "database_corrupt", Signs: fromKine("database disk image is malformed", "file is not a database"),
		Calm: backOffCalm, Critical: always, Breaks: storage,
		Title:   "kine's SQLite database is corrupt",
		Meaning: "The database's file is damaged, so some or all objects cannot be read.",
		Advice:  "Stop the server and copy the file. Then restore a backup, or save what can be saved with sqlite3's .recover. Check the disk.",
		Sample:  "problems/etcd_failure-database_corrupt.log",
	},
	{
		Kind: EtcdFailure, Reason: "compaction_failed",
		Signs: []Sign{{From: Storage, Begins: "Compact failed: "}, {Begins: "failed to compact to revision "}, {Begins: "failed to record compact revision: "}},
		// kine compacts every five minutes, and a failed one may take as long.
		Calm: 2 * backOffCalm, Warning: []Bar{{Count: runOfFailures}, {Count: 2, IsOngoing: true}},
		Title:   "kine could not compact its database {times}, so it keeps growing: {error}",
		Meaning: "kine deletes old revisions every five minutes. While that fails, the database grows and each query gets slower.",
		Advice:  "Find what holds the database's lock or slows its disk. If it has grown too large to compact, stop the server and prune it.",
		Sample:  "problems/etcd_failure-compaction_failed.log",
	},
	{
		Kind: EtcdFailure, Reason: "database_locked", Signs: fromKine("database is locked", "database table is locked"),
		Calm: retryCalm, Warning: aRun, Critical: []Bar{{Count: 20, Lasting: persisting[0].Lasting}}, Breaks: storage,
		Title:   "kine's database was locked {times}",
		Meaning: "SQLite and dqlite take one write at a time, and a write that waits too long for its turn fails.",
		Advice:  "Check the speed of the disk, the size of the database, and whether another process has the file open.",
		Sample:  "problems/etcd_failure-database_locked.log",
	},
	{
		Kind: EtcdFailure, Reason: "database_read_only",
		Signs: fromKine("attempt to write a readonly database", "in a read-only transaction", "running with the --read-only option", "running with the --super-read-only"),
		Calm:  retryCalm, Warning: always, Critical: lastingFailures, Breaks: storage,
		Title:   "kine's database is read-only, and refused {count write}",
		Meaning: "kine is connected to a replica, as after a failover, or SQLite's file may not be written.",
		Advice:  "Point kine at the primary and restart it. For SQLite, check the file's owner, and whether its disk was mounted read-only.",
		Sample:  "problems/etcd_failure-database_read_only.log",
	},
	{
		Kind: EtcdFailure, Reason: "database_disk", Signs: fromKine("disk I/O error"),
		Calm: retryCalm, Warning: always, Critical: lastingFailures, Breaks: storage,
		Title:   "kine's database could not use its disk {times}",
		Meaning: "A read or a write of SQLite's file failed.",
		Advice:  "Read the kernel's log, and check the disk and its free space. Copy the file while you can.",
		Sample:  "problems/etcd_failure-database_disk.log",
	},
	{
		Kind: EtcdFailure, Reason: "database_refuses",
		Signs: fromKine("too many clients already", "Too many connections", "remaining connection slots are reserved", "password authentication failed", "Access denied for user"),
		Calm:  retryCalm, Warning: always, Critical: lastingFailures, Breaks: storage,
		Title:   "kine's database refused a connection {times}: {error}",
		Meaning: "The SQL server runs, but is at its limit on connections, or does not accept kine's password.",
		Advice:  "Raise that limit, or correct the credentials in the datastore's endpoint.",
		Sample:  "problems/etcd_failure-database_refuses.log",
	},
	{
		Kind: EtcdFailure, Reason: "database_unreachable",
		Signs: append(fromKine("sql: database is closed", "driver: bad connection", "no available dqlite leader server found", "the database system is "),
			Sign{From: Storage, When: isOfKine, Any: []string{"dial tcp", "connection reset", "invalid connection", "failed to connect to `"}, Subject: dialedAddress}),
		Calm: retryCalm, Warning: always, Critical: lastingFailures, Breaks: storage, UsualAt: startOrStop,
		Title:   "kine could not reach its database[ at {subject}] {times}",
		Meaning: "kine keeps the cluster's objects in an SQL database, and had no connection to it.",
		Advice:  "Check that the database runs, and the network path to it. dqlite needs most of its nodes.",
		Sample:  "problems/etcd_failure-database_unreachable.log",
	},
}

func isOfKine(e *model.Event) bool { return e.Server.Program() == model.Kine }
