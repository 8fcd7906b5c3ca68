package linear_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker/linear"
	. "github.com/rmqsim/rmqsim/model/history"
)

// picture reads from the page each operation with its lane, and the states along the first legal prefix.
func (r *recorder) picture(t *testing.T, at Seq) (operations, states []string) {
	var page strings.Builder
	require.NoError(t, linear.Visualize(&page, r.History, at))
	_, text, _ := strings.Cut(page.String(), "const data = ")
	var data struct {
		Partitions [1]struct {
			History []struct {
				ClientID    int
				Description string
			}
			PartialLinearizations [1][]struct{ StateDescription string }
		}
	}
	require.NoError(t, json.NewDecoder(strings.NewReader(text)).Decode(&data))
	for _, op := range data.Partitions[0].History {
		operations = append(operations, fmt.Sprint(op.ClientID, " ", op.Description))
	}
	for _, step := range data.Partitions[0].PartialLinearizations[0] {
		states = append(states, step.StateDescription)
	}
	return operations, states
}

func TestAPictureShowsFourStretchesBeforeTheIllegalOne(t *testing.T) {
	r := newRecorder()
	for value := range uint64(7) {
		r.row(RowWrite, 6-value)
	}
	stale := r.row(RowRead, 1)
	r.row(RowWrite, 9)

	operations, states := r.picture(t, stale)

	assert.Equal(t, []string{
		"0 write version 000003", "0 write version 000002", "0 write version 000001", "0 write no row", "0 read version 000001",
	}, operations)
	assert.Equal(t, []string{"version 000003", "version 000002", "version 000001", "no row"}, states)
}

func TestAPictureGoesBackToWhatIsContradicted(t *testing.T) {
	r := newRecorder()
	lost := r.ack(r.store(0), OK)
	for offset := range 9 {
		r.ack(r.store(offset+1), OK)
	}
	operations, _ := r.picture(t, r.lose(lost))
	assert.Equal(t, "0 append at offset 0", operations[0])

	r = newRecorder()
	for value := range uint64(9) {
		r.row(RowWrite, value+1)
	}
	operations, _ = r.picture(t, r.row(RowRead, 2))
	assert.Equal(t, "0 write version 000002", operations[0])
}

func TestOperationsThatTouchGetLanesOfTheirOwn(t *testing.T) {
	r := newRecorder()
	r.touching(RowRead, 1, RowRead, 1)

	operations, states := r.picture(t, r.row(RowRead, 2))

	assert.Equal(t, []string{"0 read version 000001", "1 read version 000001", "0 read version 000002"}, operations)
	assert.Equal(t, []string{"version 000001", "version 000001"}, states)
}

func TestThePictureOfAQueueNamesTheKeysOfAppendsAndJoinsAPull(t *testing.T) {
	r := newRecorder()
	first, second := r.store(0), r.store(1)
	since := r.Last()
	for _, seq := range []Seq{first, r.pull(since, first, 0), r.pull(since, second, 1)} {
		r.Events[seq].Key = r.Intern("o-1")
	}

	operations, states := r.picture(t, r.lose(second))

	assert.Equal(t, []string{"0 o-1: append at offset 0", "0 append at offset 1", "0 pull up to offset 1", "0 recovery finds no offset 1"}, operations)
	assert.Equal(t, []string{"1 record", "2 records", "2 records"}, states)
}

func TestAKeyStaysTextInThePicture(t *testing.T) {
	r := newRecorder()
	record := r.ack(r.store(0), OK)
	r.Events[record].Key = r.Intern("</script><img src=x>")
	var page bytes.Buffer

	require.NoError(t, linear.Visualize(&page, r.History, r.lose(record)))

	assert.NotContains(t, page.String(), "<img")
	operations, _ := r.picture(t, r.Last())
	assert.Contains(t, operations, "0 </script><img src=x>: append at offset 0")
	assert.Error(t, linear.Visualize(&page, r.History, 1))
}
