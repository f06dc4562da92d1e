package statefile

import "os"

// staleSuffix ends the name of the mark. It is an empty file, for which a full disk still has room.
const staleSuffix = ".stale"

// MarkStale tells the next process whether the database lacks something that could not be written.
func (c *Client) MarkStale(isStale bool) {
	// Where even this fails, nothing can tell it.
	if path := c.path(); path != "" && isStale {
		_ = os.WriteFile(path+staleSuffix, nil, 0o600)
	} else if path != "" {
		_ = os.Remove(path + staleSuffix)
	}
}

// IsStale reports what MarkStale was last given.
func (c *Client) IsStale() bool {
	path := c.path()
	_, err := os.Stat(path + staleSuffix)
	return path != "" && err == nil
}
