package config

import "regexp"

// secretAssignment is the start of a text that gives a password, up to the password.
var secretAssignment = regexp.MustCompile(`(?i)(secret|password|passwd|pwd|token|credentials?|(secret|access|private|api)[-_]?key(id)?)\\?["']?\s*[=:：＝]\s*|identified\s+(with\s+\S+\s+)?(by|as)\s+`)

// Conceal cuts a text off where it begins to give a password, since nothing says
// where that ends.
func Conceal(text string) string {
	if at := secretAssignment.FindStringIndex(text); at != nil && at[1] < len(text) {
		return text[:at[1]] + "***"
	}
	return text
}
