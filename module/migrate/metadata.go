package migrate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// An attachmentStep returns the node that replaces one attached to inst or, if that is zero, to a global. The zero
// Metadata drops it.
type attachmentStep func(inst module.Inst, n module.Metadata) module.Metadata

func dropAttachment(module.Inst, module.Metadata) module.Metadata { return module.Metadata{} }

// requiredAttachments has the kinds that affect the generated code, and so are refused where the target lacks them.
var requiredAttachments = []string{"absolute_symbol", "associated", "kcfi_type", "pcsections", "exclude", "func_sanitize", "implicit.ref"}

func (c *converter) selectAttachmentSteps() {
	c.attachmentSteps = make([]attachmentStep, len(c.storage.AttachmentKinds))
	for i, kind := range c.storage.AttachmentKinds {
		c.attachmentSteps[i] = c.selectAttachmentStep(kind)
	}
}

// selectAttachmentStep returns the step for a kind, or nil if its nodes stay as they are.
func (c *converter) selectAttachmentStep(kind string) attachmentStep {
	var span spec.Span
	for _, row := range spec.MetadataKinds {
		if row.Keyword == kind && (span == spec.Span{} || c.has(row.Span)) {
			span = row.Span
		}
	}
	switch {
	case kind == "llvm.loop":
		return c.convertLoop
	case !c.has(span) && slices.Contains(requiredAttachments, kind):
		return func(_ module.Inst, n module.Metadata) module.Metadata {
			c.require(span, "the attachment !"+kind)
			return n
		}
	case !c.has(span):
		return dropAttachment
	}
	switch kind {
	case "dbg":
		return c.convertDebugAttachment
	case "tbaa":
		return c.makeAccessTagStep()
	case "memprof", "callsite":
		if c.loses(spec.ProfiledContextSizes) {
			return dropAttachment
		}
	case "dereferenceable", "dereferenceable_or_null":
		return func(inst module.Inst, n module.Metadata) module.Metadata {
			if inst.IsValid() && inst.Op() != module.OpLoad && !c.has(spec.DereferenceableCasts) {
				return module.Metadata{}
			}
			return n
		}
	case "prof":
		return c.convertProfile
	case "range", "nonnull", "align":
		return c.convertValueConstraint
	case "alias.scope", "noalias":
		// Without the declarations of their scopes, unrolling would make the scopes claim too much.
		if c.dropsIntrinsic("llvm.experimental.noalias.scope.decl") {
			return dropAttachment
		}
	case "invariant.group":
		if c.dropsIntrinsic("llvm.strip.invariant.group") || c.dropsIntrinsic("llvm.launder.invariant.group") {
			return dropAttachment
		}
	}
	return nil
}

func (c *converter) convertAttachments(body *store.Body) {
	side := body.Side
	if side == nil {
		return
	}
	for i, span := range side.AttachedAt {
		if span.Len > 0 {
			side.AttachedAt[i].Len = uint32(len(c.convertAttachmentList(store.In(side.Attached, span), c.getInst(i))))
		}
	}
}

// convertAttachmentList converts list in place. A step sees the attachments of inst as they were.
func (c *converter) convertAttachmentList(list []store.Attachment, inst module.Inst) []store.Attachment {
	converted := make([]store.Attachment, 0, 8)
	for _, a := range list {
		if step := getEntry(c.attachmentSteps, int(a.Kind)); step != nil && a.Node.Tag() == store.Metadata {
			a.Node = c.storage.Ref(step(inst, c.storage.Value(nil, a.Node).Metadata()).Value())
		}
		if a.Node.Tag() == store.Metadata {
			converted = append(converted, a)
		}
	}
	return list[:copy(list, converted)]
}

// getOperand returns operand k of a node, or the zero Value if it has fewer.
func getOperand(n module.Metadata, k int) module.Value {
	if k >= n.NumOperands() {
		return module.Value{}
	}
	return n.Operand(k)
}

func listElements(tuple module.Metadata) []module.Value {
	elements := make([]module.Value, tuple.NumOperands())
	for k := range elements {
		elements[k] = tuple.Operand(k)
	}
	return elements
}

// makeAccessTagStep returns the step for !tbaa. A scalar tag becomes one with a path, and a sized one may be dropped.
func (c *converter) makeAccessTagStep() attachmentStep {
	if spec.PathAccessTags.In(c.source) && c.has(spec.SizedAccessTags) {
		return nil
	}
	upgraded := map[module.Metadata]module.Metadata{}
	return func(_ module.Inst, n module.Metadata) module.Metadata {
		base := getOperand(n, 0).Metadata()
		if base.IsValid() && !base.IsString() && n.NumOperands() >= 3 {
			if first := getOperand(base, 0).Metadata(); base.NumOperands() >= 3 && first.IsValid() && !first.IsString() && !c.has(spec.SizedAccessTags) {
				return module.Metadata{}
			}
			return n
		}
		if !upgraded[n].IsValid() {
			scalar, rest := n.Value(), []module.Value(nil)
			if n.NumOperands() == 3 { // the last says that the memory is constant
				scalar, rest = c.to.NewTuple(n.Operand(0), n.Operand(1)).Value(), listElements(n)[2:]
			}
			upgraded[n] = c.to.NewTuple(append([]module.Value{scalar, scalar, c.to.Int(c.to.IntType(64), 0)}, rest...)...)
		}
		return upgraded[n]
	}
}

// convertLoop renames the properties of a loop that had the prefix llvm.vectorizer.
func (c *converter) convertLoop(_ module.Inst, loop module.Metadata) module.Metadata {
	for k := 0; !spec.UntypedMetadata.In(c.source) && k < loop.NumOperands(); k++ {
		property := loop.Operand(k).Metadata()
		if name, found := strings.CutPrefix(getOperand(property, 0).Metadata().Text(), "llvm.vectorizer."); found {
			name = map[bool]string{true: "llvm.loop.interleave.count", false: "llvm.loop.vectorize." + name}[name == "unroll"]
			property.SetOperand(0, c.to.NewMetadataString(name).Value())
		}
	}
	return loop
}

func (c *converter) convertProfile(inst module.Inst, n module.Metadata) module.Metadata {
	switch kind := getOperand(n, 0).Metadata().Text(); {
	case kind == "unknown" && !c.has(spec.UnknownProfiles):
		return module.Metadata{}
	case kind == "branch_weights" && getOperand(n, 1).Metadata().IsString() && !c.has(spec.BranchWeightOrigins):
		return c.to.NewTuple(slices.Delete(listElements(n), 1, 2)...)
	case kind == "branch_weights" && inst.IsValid() && inst.Op() == module.OpInvoke && c.loses(spec.InvokeWeights):
		return module.Metadata{}
	}
	return n
}

// convertValueConstraint drops a constraint whose violation gives poison, if it would be undefined behavior in the target.
func (c *converter) convertValueConstraint(inst module.Inst, n module.Metadata) module.Metadata {
	if inst.IsValid() && (c.loses(spec.PoisonAttachments) && !inst.Attachment("noundef").IsValid() || inst.Type().IsVector() && !c.has(spec.VectorRanges)) {
		return module.Metadata{}
	}
	return n
}

func (c *converter) getNamedMetadata(name string) []module.Metadata {
	for _, list := range c.to.NamedMetadata() {
		if list.Name == name {
			return list.Nodes
		}
	}
	return nil
}

func (c *converter) convertNamedMetadata() {
	const name = "llvm.module.flags"
	var flags []module.Metadata
	for _, flag := range c.getNamedMetadata(name) {
		if converted := c.convertModuleFlag(flag); converted.IsValid() {
			flags = append(flags, converted)
		}
	}
	if c.getNamedMetadata(name) != nil {
		c.to.SetNamedMetadata(name, flags...)
	}
	if c.loses(spec.KernelCallConvs) && strings.HasPrefix(c.to.Triple, "nvptx") {
		c.addKernelAnnotations()
	}
}

// The behaviors of module flags.
const (
	errorBehavior   = 1
	warningBehavior = 2
	maxBehavior     = 7
	minBehavior     = 8
)

// convertModuleFlag returns the flag for the target, or the zero Metadata to drop it.
func (c *converter) convertModuleFlag(flag module.Metadata) module.Metadata {
	if flag.NumOperands() != 3 {
		return flag
	}
	i32 := c.to.IntType(32)
	behavior, isValid := flag.Operand(0).Int64()
	key, value := flag.Operand(1).Metadata().Text(), flag.Operand(2)
	if isProtectionFlag(key) && spec.MarkedProtection.In(c.source) != c.has(spec.MarkedProtection) {
		value = c.convertProtectionFlag(value)
	}
	switch number, _ := value.Int64(); {
	case !isValid:
		return flag
	case key == "Debug Info Version" && c.debug.isObsolete, key == "debug-info-assignment-tracking" && !c.has(spec.AssignmentTracking):
		return module.Metadata{}
	case key == "Dwarf Version" && number > 4 && !c.has(spec.DWARF5):
		value = c.to.Int(i32, 4)
	case key == "PIC Level" && (behavior == errorBehavior || behavior == maxBehavior),
		behavior == errorBehavior && isProtectionFlag(key):
		behavior = minBehavior
	case key == "SmallDataLimit" && (behavior == errorBehavior || behavior == minBehavior):
		behavior = map[bool]int64{true: minBehavior, false: errorBehavior}[c.has(spec.MinSmallDataLimit)]
	case key == "amdhsa_code_object_version" && c.loses(spec.HSACodeObjectFlag):
		return c.to.NewTuple(flag.Operand(0), c.to.NewMetadataString("amdgpu_code_object_version").Value(), value)
	case key == "amdgpu_code_object_version" && c.gains(spec.HSACodeObjectFlag):
		return c.to.NewTuple(flag.Operand(0), c.to.NewMetadataString("amdhsa_code_object_version").Value(), value)
	case key == "PIE Level" && behavior == errorBehavior:
		behavior = maxBehavior
	}
	// Use the behavior that the target's own compiler gives the flag, since a linker requires them to be equal.
	if behavior == minBehavior && !c.has(spec.MinModuleFlags) {
		behavior = map[bool]int64{true: maxBehavior, false: errorBehavior}[key == "PIC Level"]
	}
	if behavior == maxBehavior && key == "Dwarf Version" && !c.has(spec.MaxDWARFVersionFlag) {
		behavior = warningBehavior
	} else if behavior == maxBehavior && !c.has(spec.MaxModuleFlags) {
		behavior = errorBehavior
	}
	if c.to.Int(i32, behavior) == flag.Operand(0) && value == flag.Operand(2) {
		return flag
	}
	return c.to.NewTuple(c.to.Int(i32, behavior), flag.Operand(1), value)
}

// addKernelAnnotations lists the kernels of an NVPTX module, and their launch bounds, in !nvvm.annotations.
func (c *converter) addKernelAnnotations() {
	const name = "nvvm.annotations"
	annotations := slices.Clone(c.getNamedMetadata(name))
	for f := range c.to.Functions() {
		add := func(key string, value int64) {
			annotations = append(annotations, c.to.NewTuple(f.Value(), c.to.NewMetadataString(key).Value(), c.to.Int(c.to.IntType(32), value)))
		}
		if spec.CallConvs.Row(uint64(f.CallConv)).Keyword == "ptx_kernel" {
			add("kernel", 1)
		}
		for _, a := range f.Attributes().At(module.FunctionSlot) {
			key, isAnnotation := strings.CutPrefix(a.Key, "nvvm.")
			if !isAnnotation {
				continue
			}
			for k, field := range strings.SplitN(a.Value, ",", 3) {
				value, err := strconv.ParseInt(field, 10, 32)
				switch {
				case err != nil:
				case key == "maxntid" || key == "reqntid":
					add(key+"xyz"[k:k+1], value)
				case key == "cluster_dim":
					add(key+"_"+"xyz"[k:k+1], value)
				default:
					add(key, value)
				}
			}
		}
	}
	if annotations != nil {
		c.to.SetNamedMetadata(name, annotations...)
	}
}
