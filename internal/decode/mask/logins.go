package mask

import "strings"

// This file has the passwords before a host that has no scheme.

// maxLogin bounds the search for the two ends of a user and a password.
const maxLogin = 256

var (
	isInHost        = setOf(letters + digits + "-._")
	isInMailbox     = setOf(letters + digits + "-._+'|#/")
	isAroundAddress = setOf(` ="'\:`)
	endsPassword    = setOf(spaces + `"\@,(?`)
)

// login hides the password in USER:PASSWORD@HOST, as a proxy or MySQL is named without a scheme.
func (m *masker) login(at int) int {
	hostEnd := isInHost.skip(m.text, at+1)
	host, rest := m.text[at+1:hostEnd], m.text[hostEnd:]
	if strings.HasPrefix(rest[endsPassword.find(rest, 0):], "@") || host == "sha256" || host == "sha512" {
		return 0
	}
	start := at
	for start > max(m.hiddenTo, at-maxLogin) && !endsWord[m.text[start-1]] {
		start--
	}
	user, password, found := strings.Cut(m.text[start:at], ":")
	if !found || strings.HasPrefix(password, "//") {
		return 0
	}
	isMySQL := strings.HasPrefix(rest, "(") || host == "" && strings.HasPrefix(rest, "/")
	if !isMySQL && !isLogin(m.text[max(0, start-maxKey):start+len(user)], password, host, rest) {
		return 0
	}
	return m.hide(at-len(password), at)
}

// isLogin tells USER:PASSWORD@HOST from the name of a user, such as oidc:me@example.com,
// and from a field that holds an @. The text before the password ends with the user.
func isLogin(before, password, host, rest string) bool {
	isVersion := len(host) > 1 && host[0] == 'v' && isDigit[host[1]]
	if isVersion || strings.HasPrefix(password, "/") || strings.Contains(password, ":/") {
		return false
	}
	if host == "" {
		return strings.HasPrefix(rest, "[")
	}
	if hasPort := len(rest) > 1 && rest[0] == ':' && isDigit[rest[1]]; hasPort {
		return true
	}
	key := before[:isAroundAddress.skipBack(before, isInHost.skipBack(before, len(before)))]
	if hasAnySuffix(key, "proxy", "Proxy", "PROXY", "address", "lookup", "parse", "dial", "url", "URL") || hasAnySuffix(before, "Proxy", "proxy") {
		return true
	}
	if strings.Contains(password, ":") || strings.HasSuffix(before, "system") || hasAnySuffix(key, "user", "User", "username") {
		return false
	}
	return !isMailAddress(password, host) || strings.HasPrefix(rest, "/") || strings.Contains(before, "proxy") || strings.Contains(host, "proxy")
}

func isMailAddress(name, host string) bool {
	isDrawn := strings.ContainsAny(name, digits) && strings.ContainsAny(name, upper) && !strings.Contains(name, "/")
	return !isDrawn && isInMailbox.hasAll(name) && strings.Contains(host, ".") && !isDigit[host[len(host)-1]]
}
