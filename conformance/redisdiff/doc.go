// Package redisdiff holds the simulated Redis to a real one. Its tests start a private server
// on a Unix socket, from $RMQSIM_REDIS or the redis-server on the PATH. With neither, the model is
// held only to the answers recorded in testdata, which -update writes anew.
package redisdiff
