package prose_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/internal/prose"
)

func TestNearest(t *testing.T) {
	candidates := []string{"topic", "group", "declares_topic", "transactional", "at"}
	for name, want := range map[string]string{
		"topci": "topic", "Groups": "group", "declaresTopic": "declares_topic", "transactionnal": "transactional",
		"AT": "at", "x": "", "": "", "lazy": "", "主题": "",
	} {
		got, _ := prose.Nearest(name, candidates)
		assert.Equal(t, want, got, name)
	}
}

func TestCounted(t *testing.T) {
	for want, got := range map[string]string{
		"0 seeds": prose.Counted(0, "seed"), "1 seed": prose.Counted(1, "seed"), "1,234,567 seeds": prose.Counted(1234567, "seed"),
		"1 half": prose.Counted(1, "half"), "2 halves": prose.Counted(2, "half"),
	} {
		assert.Equal(t, want, got)
	}
}
