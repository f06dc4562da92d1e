package statefile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
	"go.uber.org/zap"
)

// This file checks the database of file_storage before that extension opens it.
// A power loss can leave it zeroed or cut off, and bbolt then crashes the
// collector at every start, on a goroutine of its own. Nothing can recover from
// that, nor does the extension's setting 'recreate'.

// DamagedSuffix ends the name of what was set aside.
const DamagedSuffix = ".damaged"

var errEmptyFile = errors.New("the file is empty")

// SetAsideIfDamaged reports whether it has renamed the database, and then logs the warning.
func (c *Client) SetAsideIfDamaged(logger *zap.Logger, warning string) (bool, error) {
	path := c.path()
	if path == "" {
		return false, nil
	}
	damage := checkFile(path)
	// A file that is missing, forbidden or in use is the extension's to deal with.
	if _, isOfSystem := errors.AsType[syscall.Errno](damage); damage == nil || isOfSystem || errors.Is(damage, bbolterrors.ErrTimeout) {
		return false, nil
	}
	err := c.SetAside(logger, warning, damage)
	return err == nil, err
}

// SetAside renames the database, which must be closed, and logs the warning. The data of another extension stays.
func (c *Client) SetAside(logger *zap.Logger, warning string, damage error) error {
	path := c.path()
	if path == "" {
		logger.Warn(warning, zap.Error(damage))
		return nil
	}
	if err := os.Rename(path, path+DamagedSuffix); err != nil {
		return fmt.Errorf("cannot set the damaged checkpoint aside: %w", err)
	}
	logger.Warn(warning, zap.String("path", path+DamagedSuffix), zap.Error(damage))
	return nil
}

var unsafeInFileName = regexp.MustCompile(`[^\w.-]`)

// path returns the file in which file_storage keeps the owner's data, or ""
// for another extension. No interface tells its folder, so that is read from its settings.
func (c *Client) path() string {
	value := reflect.ValueOf(c.extension)
	for _, field := range []string{"cfg", "Directory"} {
		if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
			return ""
		}
		value = value.FieldByName(field)
	}
	if value.Kind() != reflect.String {
		return ""
	}
	name := fmt.Sprintf("%s_%s_%s", strings.ToLower(c.kind.String()), c.owner.Type(), c.owner.Name())
	return filepath.Join(value.String(), unsafeInFileName.ReplaceAllStringFunc(name, func(letter string) string {
		return fmt.Sprintf("~%04X", []rune(letter)[0])
	}))
}

// view reads a database on this goroutine, where a crash can be caught.
func view(path string, read func(tx *bbolt.Tx, size int64) error) (err error) {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return errEmptyFile
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if crash := recover(); crash != nil {
			err = fmt.Errorf("it cannot be read: %v", crash)
		}
	}()
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error { return read(tx, info.Size()) })
}

func readFile(path string, keys ...string) (map[string][]byte, error) {
	values := map[string][]byte{}
	return values, view(path, func(tx *bbolt.Tx, _ int64) error {
		return tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
			for _, key := range keys {
				values[key] = bytes.Clone(bucket.Get([]byte(key)))
			}
			return nil
		})
	})
}

// checkFile reads all of a database, and keeps none of it.
func checkFile(path string) error {
	return view(path, func(tx *bbolt.Tx, size int64) error {
		if tx.Size() > size {
			return errors.New("the file is cut off")
		}
		return tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
			var previous []byte
			return bucket.ForEach(func(key, value []byte) error {
				if bytes.Compare(previous, key) >= 0 || int64(len(value)) > size {
					return errors.New("its keys are out of order")
				}
				previous = key
				_, err := xxhash.New().Write(value) // One that lies outside the file crashes here.
				return err
			})
		})
	})
}
