package broker

// Refusal is an error reply, by the name of its response code.
type Refusal string

// The refusals.
const (
	ErrBusy           Refusal = "SYSTEM_BUSY"
	ErrSystem         Refusal = "SYSTEM_ERROR"
	ErrNoTopic        Refusal = "TOPIC_NOT_EXIST"
	ErrNoPermission   Refusal = "NO_PERMISSION"
	ErrIllegalMessage Refusal = "MESSAGE_ILLEGAL"
	ErrNoSubscription Refusal = "SUBSCRIPTION_NOT_EXIST"
)

func (r Refusal) Error() string { return string(r) }
