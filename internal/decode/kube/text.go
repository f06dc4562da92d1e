package kube

import (
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
)

// This file holds the searches in text that several wordings share.

// quotedAfter returns the Go string that follows the first label in s, or "".
func quotedAfter(s, label string) string {
	_, rest, _ := strings.Cut(s, label)
	value, _, _ := klog.Unquote(rest)
	return value
}

// wordAfter returns what follows the last label in text, up to a space or a punctuation mark.
func wordAfter(text, label string) string {
	i := strings.LastIndex(text, label)
	if i < 0 {
		return ""
	}
	word := text[i+len(label):]
	if end := strings.IndexAny(word, " ,)]"); end >= 0 {
		return word[:end]
	}
	return word
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
