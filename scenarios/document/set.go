package document

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rmqsim/rmqsim/scenarios/config"
)

// Set applies one --set PATH=VALUE. The path's keys, and indexes from 0, are
// joined by dots. The value is plain text, unless it begins with a bracket or a
// quote, which makes it YAML. An empty value removes what the path names.
func (n *Node) Set(assignment string) error {
	flag := &builder{file: "--set " + config.Conceal(assignment)}
	path, text, found := strings.Cut(assignment, "=")
	steps := strings.Split(strings.NewReplacer("[", ".", "]", "").Replace(strings.TrimSpace(path)), ".")
	switch {
	case !found || slices.Contains(steps, "") || !utf8.ValidString(assignment):
		return flag.onLine(1).Errorf("write PATH=VALUE, such as broker.transactionCheckMax=5")
	case len(steps) > maxDepth/2:
		return tooDeep(flag.onLine(1))
	}
	value, err := flag.flagValue(strings.TrimSpace(text))
	if err != nil {
		return err
	}
	return n.assign(steps, value, flag.onLine(1))
}

// flagValue returns nil for an empty value.
func (b *builder) flagValue(text string) (*Node, error) {
	if text == "" {
		return nil, nil
	}
	if strings.ContainsAny(text[:1], `[{"'`) {
		return b.parse(text)
	}
	value := b.onLine(1)
	value.Kind, value.Text = Scalar, text
	return value, nil
}

// assign makes the maps that the path needs, as written at flag.
func (n *Node) assign(path []string, value, flag *Node) error {
	if _, err := strconv.Atoi(path[0]); err != nil && n.Kind == List && len(n.Children) == 1 {
		return n.Children[0].assign(path, value, flag)
	}
	i, err := n.slot(path[0], flag)
	switch {
	case err != nil:
		return err
	case i < 0 && value == nil:
		return flag.Errorf("there is no %s to remove", path[0])
	case i < 0:
		i = len(n.Children)
		n.Children = append(n.Children, &Node{Key: path[0], File: flag.File})
	}
	switch {
	case len(path) > 1:
		return n.Children[i].assign(path[1:], value, flag)
	case value == nil:
		n.Children = slices.Delete(n.Children, i, i+1)
	default:
		value.name(n.Children[i].Key)
		n.Children[i] = value
	}
	return nil
}

// slot returns the index of the child that step names, or -1 for a new key.
func (n *Node) slot(step string, flag *Node) (int, error) {
	switch n.Kind {
	case Scalar:
		return 0, flag.Errorf("%s is %s, which has no %s", n.Key, n.describe(), step)
	case List:
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(n.Children) {
			return 0, flag.Errorf("%s is a list of %d, so it needs an index below that, from 0, and not %s", n.Key, len(n.Children), step)
		}
		return i, nil
	default:
		n.Kind = Map
		return n.index(step), nil
	}
}
