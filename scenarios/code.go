package scenarios

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/hosts/script"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/scenarios/document"
)

// check records err at n, unless it has a place of its own.
func (l *loader) check(n *document.Node, err error) {
	if _, placed := errors.AsType[*app.Mistake](err); placed && l.Err == nil {
		l.Err = err
	} else if err != nil {
		l.Fail(n, "%v", err)
	}
}

// fileNamedBy takes a name in a file as relative to that file, and one in a flag
// as relative to the current folder.
func (l *loader) fileNamedBy(n *document.Node) Source {
	l.namesFiles = true
	if n.FromFlag() {
		return Source{Path: l.Text(n, "")}
	}
	return l.source.beside(l.Text(n, ""))
}

// readCode returns the SQL or the script that n holds, or that is in the file that it names.
func (l *loader) readCode(n *document.Node, ending string) script.Source {
	code := script.Source{File: n.File, Line: n.TextLine(), Text: n.Text}
	switch text := l.Text(n, ""); {
	case n.Style == document.Folded:
		l.Fail(n, `">" joins lines, which changes their meaning: write "%s: |"`, n.Key)
	case strings.HasSuffix(strings.ToLower(text), ending) && !strings.Contains(text, "\n"):
		file := l.fileNamedBy(n)
		data, err := file.Read()
		l.check(n, err)
		code = script.Source{File: file.Path, Line: 1, Text: string(data)}
	case n.FromFlag():
		code.Line = 1
	case n.Style == document.Inline && strings.Contains(text, "\n"):
		code.File, code.Line = n.File+" ("+n.Key+")", 1 // its lines are not the file's
	}
	if code = trimCode(code); isAt(code, l.edited) {
		return l.edited
	}
	return code
}

// trimCode drops the space that editors add and remove unseen, and keeps each line's number.
func trimCode(code script.Source) script.Source {
	var text strings.Builder
	for line := range strings.Lines(code.Text) {
		if line = strings.TrimRight(line, " \t\r\n"); line == "" && text.Len() == 0 {
			code.Line++
		} else {
			text.WriteString(line + "\n")
		}
	}
	code.Text = strings.TrimRight(text.String(), "\n") + "\n"
	return code
}

var setsTimer = regexp.MustCompile(`deliver_in|TIMER_DEL`)

func (l *loader) readScript() {
	n := l.root.Get("app")
	if l.script = l.readCode(n, ".star"); l.Err != nil {
		return
	}
	if l.recorded != nil && !n.FromFlag() {
		l.script.File, l.script.Line = l.recorded.ScriptFile, l.recorded.firstLine()
	}
	if l.program, l.Err = script.Compile(l.script, l.spec.Schema); l.Err == nil {
		names := l.program.Names
		l.spec.Uses = app.Dependencies{Redis: names("redis"), Calls: names("call"), Replica: names("replica")}
		l.spec.Uses.Immunity = strings.Contains(l.script.Text, app.ImmunityProperty)
		l.spec.Uses.Timers = setsTimer.MatchString(l.script.Text)
	} else {
		l.Err = cmp.Or(misplaced(l.script.File, l.script.Text, "a script"), l.Err)
	}
}

// function returns the function that a key of owner names, by default the key's own name.
func (l *loader) function(owner *document.Node, key string, role *script.Role) string {
	if n := owner.Get(key); n != nil {
		return l.namedFunction(n, role)
	}
	return l.bind(owner, key, role)
}

// namedFunction returns the function that n names, or "" if n is nil.
func (l *loader) namedFunction(n *document.Node, role *script.Role) string {
	if name := l.Text(n, ""); name != "" {
		return l.bind(n, name, role)
	}
	return ""
}

func (l *loader) bind(n *document.Node, name string, role *script.Role) string {
	l.check(n, l.program.Check(name, role))
	l.bound[name] = true
	return name
}

// noticeIdleFunctions reports those that look as if they were meant to run. Other
// spare functions are usual: they are there to be chosen with --set.
func (l *loader) noticeIdleFunctions() {
	for _, f := range l.program.(*script.Program).Uncalled() {
		meant, misspelt := prose.Nearest(f.Name, []string{"request", "effects"})
		switch {
		case l.bound[f.Name]:
		case f.Params == 0:
			l.notice("%s() never runs: name it under invariants, or a service's jobs or start", f.Name)
		case misspelt && !l.program.Defines(meant):
			l.notice("%s never runs: was it meant to be %s?", f.Name, meant)
		}
	}
}

func (l *loader) readInvariants() {
	seen := map[string]bool{}
	for _, n := range l.root.Get("invariants").Items() {
		name := l.namedFunction(n, script.Invariant)
		if seen[name] || checker.Kind(name).BuiltIn() {
			l.Fail(n, "there is a check named %s already", name)
		}
		seen[name] = true
		l.spec.Invariants = append(l.spec.Invariants, name)
	}
}
