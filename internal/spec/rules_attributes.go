package spec

// An AttributeExclusion is a set of attributes of which a slot can have at most one.
type AttributeExclusion struct {
	Keywords string
	Span
}

// AttributeExclusions has the sets for attributes with a keyword.
var AttributeExclusions = [...]AttributeExclusion{
	{"byval inalloca preallocated nest byref sret", since(5)},
	{"byval inalloca preallocated nest byref inreg", since(5)},
	{"inalloca readonly", since(5)},
	{"sret returned", since(5)},
	{"zeroext signext", since(5)},
	{"readnone readonly writeonly", since(5)},
	{"readnone inaccessiblememonly", since(5)},
	{"readnone inaccessiblemem_or_argmemonly", since(5)},
	{"noinline alwaysinline", since(5)},
	{"optnone optsize", since(5)},
	{"optnone minsize", since(5)},
	{"optdebug optnone optsize", since(18)},
	{"optdebug minsize", since(18)},
	{"writable readnone readonly", since(18)},
	{"sanitize_realtime sanitize_realtime_blocking", since(20)},
}

// UniqueParamAttributes has the attributes that at most one parameter can have.
const UniqueParamAttributes = "nest returned sret swiftself swiftasync swifterror"

// CallSiteAttributes has the attributes whose validity on a call depends on the callee or on the arguments.
const CallSiteAttributes = "elementtype immarg jumptable speculatable inalloca preallocated swifterror"

// ABIAttributes has the parameter attributes in which a musttail call and its caller must agree.
const ABIAttributes = "sret byval inalloca inreg alignstack swiftself swiftasync swifterror preallocated byref"

// NonTailAttributes has the parameter attributes that musttail forbids under a convention with [GuaranteedTailCalls].
const NonTailAttributes = "inalloca inreg swifterror preallocated byref"

// A StringForm is a syntax for the value of a string attribute.
type StringForm uint8

const (
	AnyString      StringForm = iota
	OneOf                     // one of the rule's values
	OptionalOneOf             // or empty
	UnsignedString            // a decimal number of 32 bits
	NonEmptyString
	ModePair       // one or two of the rule's values, separated by a comma
	FeatureList    // separated by commas, each starting with + or -
	VectorVariants // separated by commas, each a name mangled by the vector function ABI
)

// A StringAttributeRule constrains a string attribute of a function or a call.
type StringAttributeRule struct {
	Key string
	Span
	Form   StringForm
	Values string
	// Group is not 0 if a function can have only one attribute with that number.
	Group uint8
}

const booleans, denormalModes = "true false", "ieee preserve-sign positive-zero dynamic"

// StringAttributeRules has the string attributes that LLVM checks.
var StringAttributeRules = [...]StringAttributeRule{
	{"frame-pointer", since(10), OneOf, "all non-leaf none reserved non-leaf-no-reserve", 0},
	{"patchable-function-entry", since(10), UnsignedString, "", 0},
	{"patchable-function-prefix", since(10), UnsignedString, "", 0},
	{"warn-stack-size", since(13), UnsignedString, "", 0},
	{"less-precise-fpmad", since(13), OptionalOneOf, booleans, 0},
	{"no-infs-fp-math", between(13, 23), OptionalOneOf, booleans, 0},
	{"no-nans-fp-math", between(13, 23), OptionalOneOf, booleans, 0},
	{"no-signed-zeros-fp-math", between(13, 23), OptionalOneOf, booleans, 0},
	{"unsafe-fp-math", between(13, 22), OptionalOneOf, booleans, 0},
	{"no-jump-tables", since(13), OptionalOneOf, booleans, 0},
	{"no-inline-line-tables", since(13), OptionalOneOf, booleans, 0},
	{"profile-sample-accurate", since(13), OptionalOneOf, booleans, 0},
	{"use-sample-profile", since(13), OptionalOneOf, booleans, 0},
	{"sign-return-address", since(18), OneOf, "none all non-leaf", 0},
	{"sign-return-address-key", since(18), OneOf, "a_key b_key", 0},
	{"branch-target-enforcement", since(18), OptionalOneOf, booleans, 0},
	{"branch-protection-pauth-lr", since(19), OptionalOneOf, booleans, 0},
	{"guarded-control-stack", since(19), OptionalOneOf, booleans, 0},
	{"vector-function-abi-variant", since(18), VectorVariants, "", 0},
	{"denormal-fp-math", between(20, 23), ModePair, denormalModes, 0},
	{"denormal-fp-math-f32", between(20, 23), ModePair, denormalModes, 0},
	{"patchable-function-entry-section", since(21), NonEmptyString, "", 0},
	{"alloc-variant-zeroed", AllocVariantRule, NonEmptyString, "", 0},
	{"target-features", since(22), FeatureList, "", 0},
	{"aarch64_pstate_sm_enabled", since(16), AnyString, "", 1},
	{"aarch64_pstate_sm_compatible", since(16), AnyString, "", 1},
	{"aarch64_new_za", since(19), AnyString, "", 2},
	{"aarch64_in_za", since(19), AnyString, "", 2},
	{"aarch64_out_za", since(19), AnyString, "", 2},
	{"aarch64_inout_za", since(19), AnyString, "", 2},
	{"aarch64_preserves_za", since(19), AnyString, "", 2},
	{"aarch64_new_zt0", since(18), AnyString, "", 3},
	{"aarch64_in_zt0", since(18), AnyString, "", 3},
	{"aarch64_out_zt0", since(18), AnyString, "", 3},
	{"aarch64_inout_zt0", since(18), AnyString, "", 3},
	{"aarch64_preserves_zt0", since(18), AnyString, "", 3},
}

// FindAttribute returns the number of the attribute with a keyword, or 0.
func FindAttribute(keyword string) uint32 {
	for number := 1; number < len(Attributes); number++ {
		if Attributes[number].Keyword == keyword {
			return uint32(number)
		}
	}
	return 0
}
