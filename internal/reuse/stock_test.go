package reuse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/internal/reuse"
)

var intKind = reuse.NewKind[int]()

func TestAStockHandsOutZerosThatDoNotOverlap(t *testing.T) {
	for _, stock := range []*reuse.Stock{new(reuse.Stock), nil} {
		for range 2 {
			var taken [][]int
			for i := range 5000 { // more than it keeps
				values := intKind.Make(stock, i%20)
				require.Equal(t, make([]int, i%20), values[:cap(values)])
				for j := range values {
					values[j] = i
				}
				taken = append(taken, values)
			}
			for i, values := range taken {
				for _, value := range values {
					require.Equal(t, i, value)
				}
			}
			if stock != nil {
				stock.Reset()
			}
		}
	}
}

func TestAStockIsUsedAgainAfterAReset(t *testing.T) {
	var stock reuse.Stock
	first := intKind.New(&stock)
	*first = 1
	stock.Reset()
	assert.Same(t, first, intKind.New(&stock))
	assert.Zero(t, *first)
}
