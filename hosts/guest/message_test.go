package guest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/hosts/guest"
	"github.com/rmqsim/rmqsim/model/app"
)

func TestAClientSeesThePropertiesThatWereSent(t *testing.T) {
	m := guest.Outgoing("orders", "", map[string]string{"z": "1", "TAGS": "paid", "TRANSACTION_CHECK_TIMES": "7", "A": "2"}, "o1", "")
	m.CheckTimes = 3
	assert.Equal(t, "o1", m.Key)
	assert.Equal(t, []app.Property{
		{Name: "A", Value: "2"}, {Name: "TAGS", Value: "paid"}, {Name: "TRANSACTION_CHECK_TIMES", Value: "3"}, {Name: "z", Value: "1"},
	}, guest.SortedProperties(m), "it was sent with no keys")
}
