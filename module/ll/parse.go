package ll

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// The parser writes straight into the module's store, in four phases:
//
//  1. The top level, in order. Function bodies and metadata definitions are only located.
//  2. The metadata definitions, in parallel.
//  3. The bodies, in parallel.
//  4. Whatever referred to something that was not known yet, again: a later global, the address of a block, an
//     undeclared intrinsic. Constants are interned, so they cannot be patched.
//
// Phase 1 assumes the usual layout: a body ends at a "}" that starts a line, and an initializer or a metadata definition
// ends on its line. Parsing them checks that. After any error the text is parsed again without the assumption
// and on one goroutine, and only that slow path reports errors.

// WithVersion makes [Parse] take the text as assembly of the given major release of LLVM, 4 or later.
func WithVersion(major uint8) Option { return WithRelease(module.Version{Major: major}) }

// WithRelease is like [WithVersion] for any release, such as 3.7.
func WithRelease(v module.Version) Option { return func(o *options) { o.version = v.Normalize() } }

// WithFileName sets the file name in the errors of [Parse].
func WithFileName(name string) Option { return func(o *options) { o.fileName = name } }

// WithVerifier makes [Parse] also run [module.Module.Verify]. An error in a global or an instruction is then a
// [*SyntaxError] with its position, which wraps the [*module.VerifyError].
func WithVerifier() Option { return func(o *options) { o.verifies = true } }

// Parse returns the module that text describes. An error in the text is a [*SyntaxError]. The module does not refer to
// text, and need not pass the verifier.
//
// The module's release is the one given to [WithVersion]; or else that of the comment that [Print] writes; or else the
// earliest that has everything the text uses, but at least 14 unless the syntax is older.
func Parse(text []byte, opts ...Option) (*module.Module, error) {
	o := applyOptions(opts)
	if v := o.version; v != (spec.Version{}) && (v.Before(spec.Oldest) || spec.Newest.Before(v)) {
		return nil, fmt.Errorf("unsupported release %s: expected %s to %s", v.Name(), spec.Oldest.Name(), spec.Newest.Name())
	}
	if len(text) >= math.MaxInt32 {
		return nil, fmt.Errorf("the text has %d bytes, which exceeds the maximum %d", len(text), math.MaxInt32-1)
	}
	if bytes.HasPrefix(text, []byte("\xFF\xFE")) || bytes.HasPrefix(text, []byte("\xFE\xFF")) {
		return nil, newSyntaxError(o.fileName, "", 0, errors.New("expected UTF-8, found the byte order mark of UTF-16"))
	}
	// A copy would double the peak memory. Every string that the module keeps is copied out of source.
	source := strings.TrimPrefix(viewString(text), byteOrderMark)
	initial := newChoice(text, &o)
	c, assumesLayout := initial.guessPointers(source), true
	for {
		u := newUnit(source, &o, c, assumesLayout)
		failure := u.parse()
		c = u.choice
		switch {
		case failure != nil && failure.restart != nil:
			c = *failure.restart
		case c.isGuess && (failure != nil || !u.hasOpaquePointer.Load()):
			c, assumesLayout = initial, failure == nil
		case failure != nil && assumesLayout:
			assumesLayout = false
		case failure != nil:
			return nil, newSyntaxError(o.fileName, source, failure.offset, failure.err)
		case !c.raiseForVerifier(u):
			defer u.release()
			if c.isExtended {
				allowExtensions(u.m)
			}
			return u.verify()
		}
		u.release()
	}
}

// IsAssemblyFile is [IsAssembly] for the contents of the file at path. It also accepts a blank file whose name ends in
// ".ll", which is an empty module. Any other blank file is more likely the output of a failed command.
func IsAssemblyFile(path string, data []byte) bool {
	return IsAssembly(data) || strings.HasSuffix(path, ".ll") && len(bytes.TrimLeft(data, byteOrderMark+" \t\r\n")) == 0
}

// IsAssembly reports whether data starts like assembly: with a comment, or with the first tokens of a top-level entity.
func IsAssembly(data []byte) bool {
	const maxLength = 4096
	text := strings.TrimLeft(strings.TrimPrefix(string(data[:min(len(data), maxLength)]), byteOrderMark), " \t\r\n")
	if strings.HasPrefix(text, ";") || strings.HasPrefix(text, "/*") {
		return true
	}
	p, isEntity := &parser{lexer: lexer{source: text}}, false
	_ = p.try(func() {
		p.seek(0)
		switch p.getToken() {
		case tokenGlobal, tokenLocal, tokenComdat, tokenMetadataID, tokenMetadataName, tokenSummaryID:
			isEntity = p.peek() == '='
		default:
			isEntity = slices.Contains([]string{"define", "declare", "target", "source_filename", "attributes", "deplibs"}, p.text()) ||
				p.acceptWord("module") && p.isWord("asm")
		}
	})
	return isEntity
}

// A unit is the state that all parsers of one text share. While isParallel is set, mutex guards the module's types,
// constants and attribute lists and the fields below it, and the other fields are read-only.
type unit struct {
	*options
	input         string
	m             *module.Module
	storage       storage.Storage
	choice        choice
	syntax        spec.Version
	assumesLayout bool
	isParallel    bool
	phase         phase
	programSpace  uint32

	unitTables
	nextGlobalID     uint64
	labels           map[*module.Function]map[symbolKey]int // block indices of the functions in addressed
	useListOrders    map[int]useListOrder                   // by offset
	nodeCount        atomic.Int32                           // of the metadata table, including the workers' buffers
	hasOpaquePointer atomic.Bool

	mutex sync.Mutex
	sharedTables
	implied      *limits.Implied
	addressed    map[symbolKey]bool   // the functions that blockaddress constants name
	undeclared   map[intrinsicUse]int // the offset of the last use
	intrinsics   map[intrinsicUse]store.Ref
	pendingNames []pendingName
	retries      []retry
}

type phase uint8

const (
	topLevelPhase phase = iota
	definitionPhase
	retryPhase
)

// A retry is a part of the text that must be parsed again in the last phase.
type retry struct {
	offset int
	parse  func(*parser)
}

// A parser is the state of one goroutine that parses.
type parser struct {
	lexer
	*unit
	version      spec.Version
	stable       spec.Span // the later releases in which the text so far would be parsed as in version
	keywords     *keywordTable
	keyword      keywordNumbers // of the token at keywordStart; a pointer would need a write barrier
	keywordStart int
	depth        int
	lockDepth    int
	isIncomplete bool // a placeholder stands for something that is not known yet

	body  bodyParser
	nodes nodeBuffer
	arena strings.Builder
	slabs parserSlabs
	parserTables

	// Caches. Most of them save taking the lock.
	typeCache typeCache
	flagBits  [len(spec.Opcodes)][len(spec.Flags)]uint16 // results of convertFlag
	scalars   [256]cachedScalar
}

// lock takes the unit's mutex if other goroutines run. Calls may nest.
func (p *parser) lock() {
	if p.lockDepth == 0 && p.isParallel {
		p.mutex.Lock()
	}
	p.lockDepth++
}

func (p *parser) unlock() {
	p.lockDepth--
	if p.lockDepth == 0 && p.isParallel {
		p.mutex.Unlock()
	}
}

// keep returns a copy of text, which may point into the source.
func (p *parser) keep(text string) string {
	if len(text) > p.arena.Cap()-p.arena.Len() {
		const maxChunk = 32 << 10
		size := max(len(text), min(2*p.arena.Cap()+256, maxChunk))
		p.arena.Reset()
		p.arena.Grow(size)
	}
	start := p.arena.Len()
	p.arena.WriteString(text)
	return p.arena.String()[start:]
}

// charge accounts for count operands that the text only implies, such as the lanes of a splat.
func (p *parser) charge(count uint64) {
	p.lock()
	if err := p.implied.Add(int(min(count, math.MaxInt32))); err != nil {
		panic(&abort{offset: p.start, err: err})
	}
	p.unlock()
}

// parseOrRetry runs parse at the current token. If the result is incomplete, parse runs again in the last phase.
func (p *parser) parseOrRetry(parse func(*parser)) {
	offset := p.start
	p.isIncomplete = false
	parse(p)
	if p.isIncomplete {
		p.addRetry(offset, parse)
	}
}

func (p *parser) addRetry(offset int, parse func(*parser)) {
	p.lock()
	p.retries = append(p.retries, retry{offset, parse})
	p.unlock()
}

func (u *unit) parse() *abort {
	p := u.newParser()
	if failure := p.try(p.parseTopLevel); failure != nil {
		return p.findEarlierError(failure)
	}
	u.phase = definitionPhase
	p.flushNodes()
	runs := u.metadata.runs
	if failure := p.runTasks(len(runs), u.metadata.size, func(p *parser, i int) { p.parseMetadataRun(runs[i]) }); failure != nil {
		return failure
	}
	size := 0
	for i := range u.definitions {
		size += u.definitions[i].end - u.definitions[i].start
	}
	if failure := p.runTasks(len(u.definitions), size, (*parser).parseDefinition); failure != nil {
		return failure
	}
	return p.try(p.runRetries)
}

// findEarlierError returns the first error in a body that precedes failure, an error at the top level, or else failure.
func (p *parser) findEarlierError(failure *abort) *abort {
	if p.assumesLayout || failure.restart != nil {
		return failure
	}
	for i := 0; i < len(p.definitions) && p.definitions[i].start < failure.offset; i++ {
		if earlier := p.try(func() { p.parseBody(&p.definitions[i]) }); earlier != nil {
			return earlier
		}
	}
	return failure
}

// bytesPerWorker is the amount of text that amortizes starting a goroutine and filling its caches.
const bytesPerWorker = 128 << 10

// runTasks calls run for tasks 0 to count-1, which have size bytes of text in all.
func (p *parser) runTasks(count, size int, run func(p *parser, i int)) *abort {
	workerCount := 1
	if p.assumesLayout {
		workerCount = max(1, min(p.workers, count, 1+size/bytesPerWorker))
	}
	for len(p.parsers) < workerCount {
		p.newParser()
	}
	workers := p.parsers[:workerCount]
	for _, worker := range workers {
		worker.version = p.version
	}
	p.isParallel = len(workers) > 1
	var started atomic.Int32
	err := parallel.Each(count, len(workers), func() func(int) error {
		worker := workers[started.Add(1)-1]
		return func(i int) error {
			if failure := worker.try(func() { run(worker, i) }); failure != nil {
				return failure
			}
			return nil
		}
	})
	p.isParallel = false
	p.flushNodes()
	for _, worker := range workers[1:] {
		worker.flushNodes()
		p.dependOnRelease()
	}
	p.internPendingNames()
	failure, _ := errors.AsType[*abort](err)
	return failure
}

func (p *parser) runRetries() {
	p.dependOnRelease()
	p.declareIntrinsics()
	p.indexLabels()
	p.phase = retryPhase
	slices.SortFunc(p.retries, func(a, b retry) int { return cmp.Compare(a.offset, b.offset) })
	for _, r := range p.retries {
		p.seek(r.offset)
		r.parse(p)
	}
	p.flushNodes()
	p.checkUseListOrders()
	p.checkDebugForms()
	p.upgradeIntrinsics()
	p.chooseSummaryKind()
}

func (u *unit) verify() (*module.Module, error) {
	if !u.verifies {
		return u.m, nil
	}
	err := u.m.Verify(module.WithWorkers(u.workers))
	if err == nil {
		return u.m, nil
	}
	if u.choice.isLiteral && errors.As(err, new(spec.LaterFeatureError)) {
		err = fmt.Errorf("%w (name that release in the Dialect comment or, if a vendor backported the feature, append %q to it)", err, extendedSuffix)
	}
	if e, ok := errors.AsType[*module.VerifyError](err); ok {
		if offset, ok := u.locateVerifyError(e); ok {
			return nil, newSyntaxError(u.fileName, u.input, offset, err)
		}
	}
	return nil, err
}
