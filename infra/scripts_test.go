package infra_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The scripts run in a copy of the checkout, against stand-ins for the AWS CLI and the Go compiler.
func TestScripts(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("make is not installed")
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		checkout := exec.CommandContext(t.Context(), "cp", "-R", "Makefile", "template.yaml", "infra", "functions", env.WorkDir)
		checkout.Dir = ".."
		if output, err := checkout.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		env.Setenv("PATH", strings.Join([]string{filepath.Join(env.WorkDir, "infra/testdata/bin"), env.Getenv("PATH")}, string(os.PathListSeparator)))
		env.Setenv("AWS_REGION", "eu-west-1")
		if err := os.MkdirAll(filepath.Join(env.WorkDir, "config"), 0o750); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(env.WorkDir, "config/README.md"), nil, 0o600)
	}})
}
