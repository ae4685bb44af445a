package module

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/flow"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A VerifyOption changes what [Module.Verify] does.
type VerifyOption func(*verifier)

// WithWorkers sets how many functions are checked at once. The default is GOMAXPROCS.
func WithWorkers(n int) VerifyOption { return func(v *verifier) { v.workers = n } }

// WithoutPNaClRules checks a pexe's structure, types and dominance, but not that it keeps to what PNaCl allows.
func WithoutPNaClRules() VerifyOption { return func(v *verifier) { v.checksPNaClRules = false } }

// WithPNaClLoaderRules also checks what PNaCl requires of a finished pexe, which one under construction or a debug build
// need not satisfy: exactly one entry point, and no other external function than intrinsics. In a decoded pexe it also
// reports the first record that PNaCl's reader rejects, as a *records.Error. It has no effect on LLVM IR.
func WithPNaClLoaderRules() VerifyOption { return func(v *verifier) { v.checksLoaderRules = true } }

// WithMaxErrors makes Verify continue after an error until it has found n, and return them as [VerifyErrors].
func WithMaxErrors(n int) VerifyOption {
	return func(v *verifier) { v.maxErrors, v.returnsList = max(n, 1), true }
}

// WithoutDebugInfoRules does not check debug information, which LLVM drops with a warning if it is invalid.
func WithoutDebugInfoRules() VerifyOption { return func(v *verifier) { v.checksDebugInfo = false } }

// WithStrictRules sets whether the mistakes that LLVM's bitcode reader silently repairs are errors: an attribute that
// does not fit its type, an intrinsic's name that is not mangled for its signature, invalid !tbaa, and the wrong number
// of branch weights. By default they are errors unless the module was decoded from bitcode.
func WithStrictRules(isStrict bool) VerifyOption { return func(v *verifier) { v.isStrict = isStrict } }

// VerifyErrors is the errors of a module: those outside the bodies, and then those of each body in order.
type VerifyErrors []*VerifyError

// Error returns a line for each error.
func (list VerifyErrors) Error() string { return errors.Join(list.Unwrap()...).Error() }

func (list VerifyErrors) Unwrap() []error {
	wrapped := make([]error, len(list))
	for k, err := range list {
		wrapped[k] = err
	}
	return wrapped
}

// A nodeError is an error that concerns a metadata node.
type nodeError struct {
	node Metadata
	error
}

// A VerifyError is a violated rule and its location.
type VerifyError struct {
	Global *Global  // nil if the error is in the module as a whole
	Block  Block    // zero if it is in no block
	Inst   Inst     // zero if it is in no instruction
	Node   Metadata // zero if it concerns no metadata node
	Err    error

	location string // formatted at creation, so that later edits do not change it
}

// Error returns one line. Blocks and instructions are counted from 0, in the order that they are printed.
func (e *VerifyError) Error() string {
	if e.location == "" { // a pass with rules of its own made the error
		return newVerifyError(e.Global, e.Block, e.Inst, e.Err).Error()
	}
	return e.location + ": " + e.Err.Error()
}

func (e *VerifyError) Unwrap() error { return e.Err }

func newVerifyError(g *Global, b Block, inst Inst, err error) *VerifyError {
	position := "module"
	if g != nil {
		position = map[Kind]string{FunctionValue: "function ", VariableValue: "variable ", AliasValue: "alias "}[g.owner.kind()]
		position += g.String()
	}
	if b.IsValid() {
		position += ", " + b.describe()
	}
	if inst.IsValid() {
		position += ", " + inst.describe()
	}
	var node Metadata
	for cause := err; ; {
		inner, hasNode := errors.AsType[*nodeError](cause)
		if !hasNode {
			return &VerifyError{g, b, inst, node, err, position}
		}
		node, cause = inner.node, inner.error
	}
}

func localName(name string) string { return string(llsyntax.AppendName([]byte{'%'}, name)) }

// describe names b in an error message, by its label or its position.
func (b Block) describe() string {
	if b.IsRemoved() {
		return "a removed block"
	}
	if b.Name() != "" {
		return "block " + localName(b.Name())
	}
	return fmt.Sprint("block ", slices.Index(slices.Collect(b.f.Blocks()), b))
}

func (i Inst) describe() string {
	position := 0
	for before := i.Prev(); before.IsValid(); before = before.Prev() {
		position++
	}
	return fmt.Sprintf("instruction %d (%s)", position, i.Value().summarize())
}

// A verifier caches results for the types, constants and globals that functions share. An invalid one is an error only
// where it is used, since the tables also hold entries that edits have left unused.
type verifier struct {
	m                  *Module
	workers            int
	checksPNaClRules   bool // in addition to LLVM's
	hasBaseRules       bool // the release enforces spec.BaseRules
	checksRestrictions bool // and is known exactly
	isShared           bool // by several workers, so the caches are read-only

	checksLoaderRules bool
	release           releaseChecker

	maxErrors   int
	returnsList bool
	errors      VerifyErrors

	isStrict            bool
	checksDebugInfo     bool        // its nodes
	checksBodyDebugInfo bool        // and the references to them, which LLVM strips from a module without the version flag
	debug               *debugGraph // nil unless checksDebugInfo
	subprogramOwners    map[store.Ref]*Global

	operandTypes [4]*Type // see checkExpr

	layout     *Layout
	layoutOnce sync.Once
	layoutLock sync.Mutex

	verifierTables
}

// verifierTables is the memory that a verifier reuses from module to module.
type verifierTables struct {
	typeTraits      []typeTraits
	attributeLists  []listSummary     // by index
	attachmentRules []*attachmentRule // by kind
	constants       []validity
	nameSlots       []uint32 // see addName
	intrinsics      []intrinsicFacts
	groups          *groupCache
	bodies          []*Function
	checker         *bodyChecker // of the first worker

	intrinsicPositions           []uint32 // by global: the index in intrinsics plus one, or 0
	knownGlobals, knownConstants []knownValue
}

var verifierPool = sync.Pool{New: func() any {
	return &verifier{groups: new(groupCache), checker: new(bodyChecker)}
}}

// acquireVerifier returns a verifier, which the caller must recycle.
func (m *Module) acquireVerifier(options []VerifyOption) *verifier {
	v := verifierPool.Get().(*verifier)
	v.m, v.checksPNaClRules, v.maxErrors, v.isStrict, v.checksDebugInfo = m, m.dialect.PNaCl, 1, m.store.Source == nil, true
	v.hasBaseRules = v.enforces(spec.BaseRules)
	v.checksRestrictions = v.hasBaseRules && m.store.Inexact == nil
	v.release.m, v.release.inexact, v.release.releaseTables = m, m.store.Inexact, getReleaseTables(m.dialect.Version)
	v.typeTraits, v.attributeLists = flow.Zeroed(v.typeTraits, len(m.types)), flow.Zeroed(v.attributeLists, len(m.attributes))
	v.constants, v.knownGlobals = flow.Zeroed(v.constants, len(m.store.Constants.Nodes)), flow.Zeroed(v.knownGlobals, len(m.globals))
	v.knownConstants, v.intrinsicPositions = flow.Zeroed(v.knownConstants, len(v.constants)), flow.Zeroed(v.intrinsicPositions, len(m.globals))
	for _, option := range options {
		option(v)
	}
	if v.checksDebugInfo && v.hasBaseRules {
		v.debug = m.newDebugGraph()
	}
	v.checksDebugInfo = v.debug != nil
	if v.checksDebugInfo && m.hasDebugInfoVersion() {
		v.checksBodyDebugInfo, v.subprogramOwners = true, map[store.Ref]*Global{}
	}
	v.findAttachmentRules()
	v.checker.verifier = v
	return v
}

// recycle returns v to the pool without its references to the module, unless its tables are large.
func (v *verifier) recycle() {
	const maxPooledEntries = 1 << 17
	if len(v.constants)+len(v.knownGlobals)+len(v.typeTraits)+len(v.attributeLists)+v.checker.countEntries() > maxPooledEntries {
		return
	}
	clear(v.intrinsics)
	clear(v.bodies)
	v.intrinsics, v.bodies = v.intrinsics[:0], v.bodies[:0]
	*v.groups = groupCache{}
	v.checker.reset()
	*v = verifier{verifierTables: v.verifierTables}
	verifierPool.Put(v)
}

// getLayout returns the module's layout. Workers share it, so it is only for the widths of pointers.
func (v *verifier) getLayout() *Layout {
	v.layoutOnce.Do(func() { v.layout = v.m.Layout() })
	return v.layout
}

// enforces reports whether the module's release has a rule. If the release is only a lower bound, a rule that a later one
// dropped does not count.
func (v *verifier) enforces(rule spec.Span) bool {
	return v.m.hasFeature(rule) && (rule.Until == Version{} || v.m.store.Inexact == nil)
}

// getSize returns the size in bytes of a sized type.
func (v *verifier) getSize(t *Type) uint64 {
	v.layoutLock.Lock()
	defer v.layoutLock.Unlock()
	return v.getLayout().Size(t)
}

func (v *verifier) isFull() bool { return len(v.errors) >= v.maxErrors }

// report records an error outside the bodies, unless it is nil. g may be nil.
func (v *verifier) report(g *Global, err error) {
	if err != nil && !v.isFull() {
		v.errors = append(v.errors, newVerifyError(g, Block{}, Inst{}, err))
	}
}

func (v *verifier) getResult() error {
	switch {
	case len(v.errors) == 0:
		return nil
	case v.returnsList:
		return v.errors
	}
	return v.errors[0]
}

// Verify checks m by the rules of its release of LLVM: structure, types, dominance, attributes, target-independent
// intrinsics, metadata and debug information. In a pexe it also checks that there are only the types, instructions and
// intrinsics that PNaCl allows. It returns the first error as a [*VerifyError], whatever the number of workers, or
// the error of a body that cannot be decoded.
func (m *Module) Verify(options ...VerifyOption) error {
	if err := m.Load(); err != nil {
		return err
	}
	v := m.acquireVerifier(options)
	defer v.recycle()
	v.classifyValues()
	v.checkModule()
	v.checkBodies()
	if len(v.errors) == 0 && v.checksLoaderRules && m.dialect.PNaCl {
		return checkPNaClLoaderRules(m)
	}
	for _, e := range v.errors {
		e.Err = m.explainUnknown(e.Err)
	}
	return v.getResult()
}

// Verify is [Module.Verify] for one function. It does not check the debug-info nodes that the function refers to.
func (f *Function) Verify(options ...VerifyOption) error {
	if err := f.Load(); err != nil {
		return err
	}
	v := f.m.acquireVerifier(options)
	defer v.recycle()
	v.report(&f.Global, v.checkGlobal(&f.Global))
	if len(v.errors) == 0 && !f.IsDeclaration() {
		v.bodies = append(v.bodies, f)
		v.checkBodies()
	}
	return v.getResult()
}

// A bodyResult is what the check of one body has found.
type bodyResult struct {
	errors      VerifyErrors
	assignments []assignment
}

var errEnoughErrors = errors.New("the maximum number of errors is reached")

// checkBodies checks the functions in v.bodies.
func (v *verifier) checkBodies() {
	if v.isFull() {
		return
	}
	var all bodyResult
	if workers := v.countWorkers(); workers > 1 {
		all = v.checkBodiesInParallel(workers)
	} else {
		v.checker.errorBudget = v.maxErrors - len(v.errors)
		for k := 0; k < len(v.bodies) && v.checker.errorBudget > 0; k++ {
			all.add(v.checker.checkBody(v.bodies[k]))
		}
	}
	v.errors = append(v.errors, all.errors[:min(len(all.errors), v.maxErrors-len(v.errors))]...)
	v.checkAssignments(all.assignments)
}

func (r *bodyResult) add(other bodyResult) {
	r.errors, r.assignments = append(r.errors, other.errors...), append(r.assignments, other.assignments...)
}

func (v *verifier) countWorkers() int {
	const minInstsPerWorker = 10_000
	instCount := 0
	for _, f := range v.bodies {
		instCount += len(f.body.Nodes)
	}
	limit := min(len(v.bodies), 1+instCount/minInstsPerWorker)
	if limit > 1 && v.workers <= 0 {
		return min(limit, runtime.GOMAXPROCS(0))
	}
	return min(limit, v.workers)
}

func (v *verifier) checkBodiesInParallel(workers int) (all bodyResult) {
	for _, t := range v.m.types {
		v.getTypeTraits(t)
	}
	for _, g := range v.m.globals {
		if v.isIntrinsic(g.ref) {
			v.getIntrinsic(g.Value().Function())
		}
	}
	for _, list := range v.m.attributes {
		_, _ = v.summarizeAttributes(list) // an invalid list is reported where it is used
	}
	v.isShared = true
	results := make([]bodyResult, len(v.bodies))
	// A worker stops the others when it alone has enough errors, so that every earlier body is still checked.
	_ = parallel.Each(len(v.bodies), workers, func() func(int) error {
		c := &bodyChecker{verifier: v, errorBudget: v.maxErrors - len(v.errors)}
		return func(k int) error {
			results[k] = c.checkBody(v.bodies[k])
			if c.errorBudget == 0 {
				return errEnoughErrors
			}
			return nil
		}
	})
	for _, result := range results {
		all.add(result)
	}
	return all
}

func (g *Global) isIntrinsic() bool {
	return strings.HasPrefix(g.name, "llvm.") && g.owner.kind() == FunctionValue
}

// checkTypeEquals returns an error that names subject unless actual is expected.
func checkTypeEquals(subject string, actual, expected *Type) error {
	if actual == expected {
		return nil
	}
	return newTypeError(subject, actual, expected.String())
}

// newTypeError returns the error for a subject whose type is not of the expected class, such as "a pointer".
func newTypeError(subject string, actual *Type, expected string) error {
	return fmt.Errorf("%s has type %v, expected %s", subject, actual, expected)
}

// checkTypeClass returns the error of newTypeError unless ok.
func checkTypeClass(ok bool, subject string, actual *Type, expected string) error {
	if ok {
		return nil
	}
	return newTypeError(subject, actual, expected)
}
