package config

import (
	"fmt"
	"strings"
)

const pageWidth = 100

// String lays the report out for a terminal.
func (r *Report) String() string {
	var page strings.Builder
	fmt.Fprintf(&page, "%s, as %s reads it\n\nIn effect\n", r.File, r.Reader)
	r.writeSettings(&page)
	page.WriteString("\nWhat follows\n")
	for _, c := range r.Consequences {
		hang(&page, fmt.Sprintf("  %-14s", c.About), c.Text)
	}
	if len(r.Unmodelled) > 0 {
		page.WriteString("\nNot modelled, so not reflected above\n")
	}
	for _, u := range r.Unmodelled {
		hang(&page, lineLabel(u.Line), fmt.Sprintf("%s=%s: %s.", u.Key, u.Value, u.Instead))
	}
	if len(r.Unread) > 0 {
		page.WriteString("\nKeys that are not read\n")
	}
	for _, u := range r.Unread {
		hang(&page, lineLabel(u.Line), u.Key)
	}
	r.writeFindings(&page)
	return page.String()
}

func (r *Report) writeSettings(page *strings.Builder) {
	const valueWidth = 12
	if len(r.Settings) == 0 {
		page.WriteString("  Nothing that the simulation follows.\n")
	}
	keyWidth := 0
	for _, s := range r.Settings {
		keyWidth = max(keyWidth, len(s.Key))
	}
	for _, s := range r.Settings {
		fmt.Fprintf(page, "  %-*s  %-*s  (%s)\n", keyWidth, s.Key, valueWidth, s.Value, s.From)
	}
}

func (r *Report) writeFindings(page *strings.Builder) {
	if len(r.Findings) == 0 {
		page.WriteString("\nNo findings.\n")
		return
	}
	fmt.Fprintf(page, "\nFindings: %d\n", len(r.Findings))
	for _, f := range r.Findings {
		label := lineLabel(f.Line)
		hang(page, label, f.Problem+".")
		hang(page, strings.Repeat(" ", len(label)), f.advice())
	}
}

func lineLabel(line int) string { return fmt.Sprintf("  line %-9d", line) }

// hang writes text to the right of label, folded to the width of the page.
func hang(page *strings.Builder, label, text string) {
	line := label
	for word := range strings.FieldsSeq(text) {
		if len(line) > len(label) && len(line)+len(word) >= pageWidth {
			page.WriteString(line + "\n")
			line = strings.Repeat(" ", len(label))
		}
		line += " " + word
	}
	page.WriteString(line + "\n")
}
