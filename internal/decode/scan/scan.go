// Package scan holds the small readers of digits and clocks that all the
// parsers share. Each works on strings and byte slices alike, and none allocates.
package scan

import "time"

// Text is what the readers accept.
type Text interface{ ~string | ~[]byte }

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// Digits returns how many digits s begins with.
func Digits[T Text](s T) int {
	n := 0
	for n < len(s) && IsDigit(s[n]) {
		n++
	}
	return n
}

// Number reads the digits that s begins with. The length is 0 if there are
// none, or more than are sure to fit.
func Number[T Text](s T) (value int64, length int) {
	for length < len(s) && IsDigit(s[length]) {
		if length == 18 {
			return 0, 0
		}
		value = value*10 + int64(s[length]-'0')
		length++
	}
	return value, length
}

// Pair reads the two digits at s[i], or returns -1.
func Pair[T Text](s T, i int) int {
	if i+1 >= len(s) || !IsDigit(s[i]) || !IsDigit(s[i+1]) {
		return -1
	}
	return int(s[i]-'0')*10 + int(s[i+1]-'0')
}

// Fraction reads the digits after a decimal point, in billionths.
func Fraction[T Text](s T) (billionths int64, length int) {
	for ; length < len(s) && IsDigit(s[length]); length++ {
		if length < 9 {
			billionths = billionths*10 + int64(s[length]-'0')
		}
	}
	for i := length; i < 9; i++ {
		billionths *= 10
	}
	return billionths, length
}

// Clock reads hh:mm:ss with an optional fraction, as the time since midnight.
// The length is 0 if s does not begin with a clock.
func Clock[T Text](s T) (sinceMidnight time.Duration, length int) {
	if len(s) < 8 || s[2] != ':' || s[5] != ':' {
		return 0, 0
	}
	hour, minute, second := Pair(s, 0), Pair(s, 3), Pair(s, 6)
	if hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60 {
		return 0, 0
	}
	sinceMidnight = time.Duration(hour*3600+minute*60+second) * time.Second
	if len(s) > 9 && (s[8] == '.' || s[8] == ',') && IsDigit(s[9]) {
		nanos, n := Fraction(s[9:])
		return sinceMidnight + time.Duration(nanos), 9 + n
	}
	return sinceMidnight, 8
}

// Epoch reads a whole text that is a Unix time, with an optional fraction.
// Writers disagree on the unit, so its size decides: seconds, milliseconds,
// microseconds or nanoseconds, between 2001 and 2255.
func Epoch[T Text](s T) (time.Time, bool) {
	n := Digits(s)
	if (n != 10 && n != 13 && n != 16 && n != 19) || s[0] == '9' {
		return time.Time{}, false
	}
	seconds, _ := Number(s[:10])
	nanos, _ := Fraction(s[10:n])
	if n < len(s) {
		fraction, length := Fraction(s[n+1:])
		if s[n] != '.' || n+1+length != len(s) {
			return time.Time{}, false
		}
		for range n - 10 {
			fraction /= 10
		}
		nanos += fraction
	}
	return time.Unix(seconds, nanos).UTC(), true
}

// DateTime is a date and time as written, in the manner of ISO 8601.
type DateTime struct {
	// Wall is the date and time as written, labelled UTC.
	Wall time.Time
	// Offset is how far the writer's zone is ahead of UTC, if Zoned.
	Offset time.Duration
	Zoned  bool
}

// Instant returns the moment meant, taking a time without a zone as UTC.
func (d DateTime) Instant() time.Time { return d.Wall.Add(-d.Offset) }

// ReadDateTime reads 2006-01-02T15:04:05 with an optional fraction and zone.
// Slashes may part the date, and a space may stand before the time and the
// zone. The length is 0 if s does not begin with one.
func ReadDateTime[T Text](s T) (d DateTime, length int) {
	if len(s) < 19 || (s[4] != '-' && s[4] != '/') || s[7] != s[4] || (s[10] != 'T' && s[10] != ' ') {
		return d, 0
	}
	century, year, month, day := Pair(s, 0), Pair(s, 2), Pair(s, 5), Pair(s, 8)
	clock, n := Clock(s[11:])
	if century < 0 || year < 0 || month < 1 || month > 12 || day < 1 || day > 31 || n == 0 {
		return d, 0
	}
	d.Wall = time.Date(century*100+year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Add(clock)
	offset, zoneLength := zone(s[11+n:])
	d.Offset, d.Zoned = offset, zoneLength > 0
	return d, 11 + n + zoneLength
}

func zone[T Text](s T) (offset time.Duration, length int) {
	i := 0
	if len(s) > 0 && s[0] == ' ' {
		i++
	}
	switch {
	case len(s) > 0 && s[0] == 'Z':
		return 0, 1
	case len(s) >= i+3 && s[i] == 'U' && s[i+1] == 'T' && s[i+2] == 'C':
		return 0, i + 3
	case len(s) < i+5 || (s[i] != '+' && s[i] != '-'):
		return 0, 0
	}
	minutesAt := i + 3
	if s[minutesAt] == ':' {
		minutesAt++
	}
	hours, minutes := Pair(s, i+1), Pair(s, minutesAt)
	if hours < 0 || minutes < 0 {
		return 0, 0
	}
	offset = time.Duration(hours*60+minutes) * time.Minute
	if s[i] == '-' {
		offset = -offset
	}
	return offset, minutesAt + 2
}

// HasPrefix reports whether s begins with prefix.
func HasPrefix[T Text](s T, prefix string) bool {
	return len(s) >= len(prefix) && string(s[:len(prefix)]) == prefix
}

// HasSuffix reports whether s ends with suffix.
func HasSuffix[T Text](s T, suffix string) bool {
	return len(s) >= len(suffix) && string(s[len(s)-len(suffix):]) == suffix
}

// TrimRight removes the white space at the end of s.
func TrimRight[T Text](s T) T {
	n := len(s)
	for n > 0 && (s[n-1] == ' ' || s[n-1] == '\n' || s[n-1] == '\r' || s[n-1] == '\t') {
		n--
	}
	return s[:n]
}
