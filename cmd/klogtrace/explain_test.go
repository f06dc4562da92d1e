package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExplain(t *testing.T) {
	explain := func(args ...string) ran {
		return runWith(t, strings.NewReader(""), nil, append([]string{"explain"}, args...)...)
	}
	assert.Regexp(t, `(?s)\nharmless/port_probe\n    A client opened a connection to etcd and closed it again\.\n.*\nstorage_stall/disk\n`, explain().stdout)
	assert.Equal(t, `storage_full/disk
Meaning   The file system under the data directory has no room. That is not etcd's quota.
Severity  Critical.
Next      Free space on that disk, or make it larger.
`, explain("storage_full/disk").stdout)

	unknown := explain("gremlins")
	assert.Equal(t, exitUsage, unknown.code)
	assert.Contains(t, unknown.stderr, `no problem is called "gremlins"`)
}
