// Package tempfile makes temporary files that vanish however the process ends.
package tempfile
