package simtest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const laterClient = "github.com/apache/rocketmq-client-go/v2@v2.1.3-0.20251226070945-2173d070fd1b"

// TestFromAnotherModule follows docs/reference/go.md with the committed checkout, as a team
// would: it finds the GORM example's bug, replays it and mends it.
func TestFromAnotherModule(t *testing.T) {
	if os.Getenv("RMQSIM_OUTSIDE") == "" {
		t.Skip("it fetches and builds for minutes: set RMQSIM_OUTSIDE=1")
	}
	checkout, dir := must(filepath.Abs("..")), t.TempDir()
	sh := func(command string) (string, error) {
		cmd := exec.Command("sh", "-ec", command)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CHECKOUT="+checkout, "RMQSIM_SEEDS=300", "GOWORK=off",
			"GOPRIVATE=github.com/rmqsim/rmqsim", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL="+filepath.Join(dir, "gitconfig"))
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	succeeds := func(command string) string {
		output, err := sh(command)
		require.NoError(t, err, output)
		return output
	}
	fails := func(command string) string {
		output, err := sh(command)
		require.Error(t, err, output)
		require.Contains(t, output, "duplicate-effect (check-then-act)")
		return output
	}
	test, _, _ := strings.Cut(string(must(os.ReadFile("../examples/points/points_test.go"))), "// Take Expect")
	test = strings.Replace(test, `"github.com/rmqsim/rmqsim/examples/points"`, `points "loyalty"`, 1)
	writeTest := func(credit string) {
		text := test + "func TestPoints(t *testing.T) { simtest.Run(t, shop(points." + credit + ")) }\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, "points_test.go"), []byte(text), 0o600))
	}

	writeTest("CreditUnlessFound")
	succeeds(`cp "$CHECKOUT"/examples/points/orders.go "$CHECKOUT"/examples/points/points.go .
		go mod init loyalty
		git config --global url."file://$CHECKOUT".insteadOf https://github.com/rmqsim/rmqsim
		go get github.com/rmqsim/rmqsim@"$(git -C "$CHECKOUT" rev-parse HEAD)"
		go mod tidy`)
	found := fails("go test ./...")
	assert.Regexp(t, `code +points.go:\d+ +if err := db.Model`, found)
	assert.Contains(t, fails(regexp.MustCompile(`RMQSIM_REPLAY=.*`).FindString(found)), "INSERT INTO `credits`")

	writeTest("CreditOnce")
	assert.Contains(t, succeeds("go test -v ./..."), "saved failures that were tried first: 1")

	succeeds("go get " + laterClient + " && go mod tidy && go test ./...")
	succeeds(`cp "$CHECKOUT"/simtest/testdata/later_client_test.go . && go test -run LaterClient ./...`)
}
