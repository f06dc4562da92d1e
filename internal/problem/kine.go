package problem

import "github.com/klogtrace/klogtrace/internal/model"

// fromKine are the signs of a database's own words, in kine's log and in the errors that it hands to the API server.
func fromKine(texts ...string) []Sign {
	return []Sign{{From: Storage, Any: texts}, {Has: []string{"rpc error: "}, Any: texts}}
}

var kine = []*Problem{
	{
		Kind: StorageFull, Reason: "database", Signs: fromKine("database or disk is full"),
		Calm: retryCalm, Critical: always, Breaks: storage,
		Title:   "kine's database or its disk is full, so writes fail",
		Meaning: "SQLite has no room to write. Reads still work.",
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
		Kind: EtcdFailure, Reason: "compaction_failed", Signs: []Sign{{From: Storage, Begins: "Compact failed: "}},
		// kine compacts every five minutes, and a failed one may take as long.
		Calm: 2 * backOffCalm, Warning: aRun,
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
		Kind: EtcdFailure, Reason: "database_unreachable",
		Signs: append(fromKine("sql: database is closed", "driver: bad connection", "no available dqlite leader server found"),
			Sign{From: Storage, When: isOfKine, Any: []string{"dial tcp ", "connection reset", "invalid connection", "the database system is "}, Subject: dialedAddress}),
		Calm: retryCalm, Warning: always, Critical: lastingFailures, Breaks: storage, UsualAt: startOrStop,
		Title:   "kine could not reach its database[ at {subject}] {times}",
		Meaning: "kine keeps the cluster's objects in an SQL database, and had no connection to it.",
		Advice:  "Check that the database runs, its limit on connections, and the network path to it.",
		Sample:  "problems/etcd_failure-database_unreachable.log",
	},
}

func isOfKine(e *model.Event) bool { return e.Server.Program() == model.Kine }
