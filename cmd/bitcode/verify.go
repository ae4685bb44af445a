package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

// maxVerifyErrors is how many errors of a file verify prints.
const maxVerifyErrors = 20

func newVerifyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE...",
		Short: "Decode and check every module; silent on success",
		Long: `Decode every module of each FILE, and check it by the rules of its release of LLVM:
structure, types, attributes, intrinsics, metadata and debug information. A pexe
must be one that PNaCl's reader and ABI verifier accept. A ThinLTO index must
have well-formed records, and a DirectX shader or Metal library correct hashes.

For the first invalid module of a file it prints up to 20 errors, each with the
text of its instruction or node.`,
		Example: `  bitcode verify hello.pexe
  bitcode verify build/*.bc libfoo.a && echo valid
  bitcode verify --json app.bc | jq -r '.errors[].message'`,
		Args: requireOperands("FILE..."),
	}
	asJSON := addJSONFlag(cmd, "file")
	isStrict := cmd.Flags().Bool("strict", false, "also refuse what LLVM's bitcode reader silently repairs")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		options := []module.VerifyOption{module.WithPNaClLoaderRules(), module.WithMaxErrors(maxVerifyErrors)}
		if *isStrict {
			options = append(options, module.WithStrictRules(true))
		}
		return a.visitFiles(args, (*app).open, func(a *app, in *input) error {
			var err error
			if in.assembly != nil { // for the position of an error
				_, err = a.parseAssembly(in.path, in.assembly, ll.WithVerifier())
			}
			if err == nil {
				err = in.Verify(options...)
			} else if !*asJSON {
				return err
			}
			report := newVerifyReport(in.path, err)
			if *asJSON {
				if err := a.printJSON(report); err != nil {
					return err
				}
			} else {
				a.printVerifyReport(report)
			}
			if !report.IsValid {
				return errReported
			}
			return nil
		})
	}
	return cmd
}

// verifyForEditing checks what a pass relies on, which excludes what LLVM would drop or repair.
func verifyForEditing(m *module.Module) error {
	return m.Verify(module.WithoutPNaClRules(), module.WithoutDebugInfoRules(), module.WithStrictRules(false))
}

type verifyReport struct {
	File    jsonText           `json:"file"`
	IsValid bool               `json:"valid"`
	Errors  []verifyDiagnostic `json:"errors"`
}

type verifyDiagnostic struct {
	Message     jsonText `json:"message"` // with its location
	Global      jsonText `json:"global,omitempty"`
	Instruction jsonText `json:"instruction,omitempty"`
	Node        jsonText `json:"node,omitempty"`
}

// newVerifyReport describes err, which is the result of verifying the file at path.
func newVerifyReport(path string, err error) verifyReport {
	report := verifyReport{File: jsonText(path), IsValid: err == nil, Errors: []verifyDiagnostic{}}
	list, isList := errors.AsType[module.VerifyErrors](err)
	if !isList {
		if err != nil {
			report.Errors = append(report.Errors, verifyDiagnostic{Message: jsonText(err.Error())})
		}
		return report
	}
	modulePrefix := strings.TrimSuffix(err.Error(), list.Error())
	for _, e := range list {
		diagnostic := verifyDiagnostic{Message: jsonText(modulePrefix + e.Error())}
		if e.Global != nil {
			diagnostic.Global = jsonText(e.Global.Name())
		}
		if e.Inst.IsValid() {
			diagnostic.Instruction = jsonText(e.Inst.String())
		}
		if e.Node.IsValid() {
			diagnostic.Node = jsonText(e.Node.String())
		}
		report.Errors = append(report.Errors, diagnostic)
	}
	return report
}

func (a *app) printVerifyReport(report verifyReport) {
	for _, diagnostic := range report.Errors {
		a.notef("%s: %s", formatPath(string(report.File)), diagnostic.Message)
		for _, text := range []jsonText{diagnostic.Instruction, diagnostic.Node} {
			for line := range strings.Lines(string(text)) {
				fmt.Fprintf(a.stderr, "    %s\n", strings.TrimSpace(line))
			}
		}
	}
}
