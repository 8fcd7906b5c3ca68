package yamltree_test

import (
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/internal/yamltree"
)

func TestATabInsideAValueIsKept(t *testing.T) {
	for text, want := range map[string]any{
		"a: x\ty\n":             "x\ty",
		"a: 1\t2\n":             "1\t2",
		"a: tr\tue":             "tr\tue",
		"a: x \t\ty\t\nb: 1\n":  "x \t\ty",
		"a: x\ty # why\n":       "x\ty",
		"a: x\t# why\n":         "x",
		"a:\tx\ty\n":            "x\ty",
		"a: x\ty\n  z\nb: 1\n":  "x\ty z",
		"a: x\ty\n\n  z\n":      "x\ty\nz",
		"a: [x\ty,\tz]\n":       []any{"x\ty", "z"},
		"a: {k\tey: 订\t单}\n":    map[string]any{"k\tey": "订\t单"},
		"a:\n  - x\ty\n  - z\n": []any{"x\ty", "z"},
		"a: 'x\ty'\n":           "x\ty",
		"a: |\n  x\ty\n":        "x\ty\n",
	} {
		bodies, err := yamltree.Documents(text, 8, 100)
		require.NoError(t, err, "%q", text)
		var got map[string]any
		require.NoError(t, yaml.NodeToValue(bodies[0], &got))
		assert.Equal(t, want, got["a"], "%q", text)
	}
}

func TestIndentingWithATabIsRefusedByName(t *testing.T) {
	_, err := yamltree.Documents("a:\n\tb: 1\n", 8, 100)
	require.ErrorContains(t, err, "line 2: ")
	assert.ErrorContains(t, err, "indented with a tab")
}
