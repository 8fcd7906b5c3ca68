package value_test

import (
	"bytes"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/mysql/value"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

var decimals = rapid.Custom(func(t *rapid.T) value.Value {
	v, err := value.ParseDecimal(rapid.StringMatching(`-?[0-9]{1,22}(\.[0-9]{1,12})?`).Draw(t, "digits"))
	require.NoError(t, err)
	return v
})

func exactly(v value.Value) *big.Rat {
	r, _ := new(big.Rat).SetString(v.Text())
	return r
}

func TestDecimalArithmeticIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := decimals.Draw(t, "a"), decimals.Draw(t, "b")
		require.Equal(t, exactly(a).Cmp(exactly(b)), value.Collation{}.Compare(a, b))
		for op, want := range map[value.Operator]*big.Rat{
			value.Plus:  new(big.Rat).Add(exactly(a), exactly(b)),
			value.Minus: new(big.Rat).Sub(exactly(a), exactly(b)),
			value.Times: new(big.Rat).Mul(exactly(a), exactly(b)),
		} {
			got, err := op.Apply(a, b)
			require.NoError(t, err)
			require.Zero(t, want.Cmp(exactly(got)))
		}
	})
}

func TestKeysSortAsValuesDoAndNoneBeginsAnother(t *testing.T) {
	kinds := []*rapid.Generator[value.Value]{
		decimals,
		rapid.Map(rapid.Int64(), value.Int),
		rapid.Map(rapid.StringOfN(rapid.RuneFrom([]rune("aAbé -_1订\x00\x01")), 0, 4, -1), value.Text),
		rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 2, 0xfd, 0xfe, 0xff}), 0, 3), func(b []byte) value.Value { return value.Text(string(b)) }),
	}
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.OneOf(rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.Just(value.Null))
		c := value.Collation{Binary: rapid.Bool().Draw(t, "binary"), PadSpace: rapid.Bool().Draw(t, "pad")}
		a, b := values.Draw(t, "a"), values.Draw(t, "b")
		x, y := c.AppendKey(nil, a), c.AppendKey(nil, b)
		require.Equal(t, c.Compare(a, b), bytes.Compare(x, y))
		require.Equal(t, bytes.Equal(x, y), bytes.HasPrefix(x, y))
	})
}

func TestLikeAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, pattern := rapid.StringMatching(`[aB订]{0,6}`).Draw(t, "s"), rapid.StringMatching(`[Ab订%_]{0,5}`).Draw(t, "pattern")
		expression := fmt.Sprintf("(?i)^%s$", strings.NewReplacer("%", ".*", "_", ".").Replace(pattern))
		require.Equal(t, regexp.MustCompile(expression).MatchString(s), value.Collation{}.Like(s, pattern, '\\'))
	})
}

func TestParseDecimal(t *testing.T) {
	for text, want := range map[string]string{"-12.50": "-12.50", "7": "7", ".5": "0.5", "1e3": "1000", "1.5e-3": "0.0015", "+3.": "3"} {
		v, err := value.ParseDecimal(text)
		require.NoError(t, err)
		assert.Equal(t, want, v.String())
	}
	for _, text := range []string{"", "-", ".", "1x", "NaN", "1e99", "1e99999", strings.Repeat("9", 66)} {
		_, err := value.ParseDecimal(text)
		assert.Error(t, err, text)
	}
}
