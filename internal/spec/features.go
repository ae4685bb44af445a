package spec

// Changes to the language that are not the addition of a row to another table.
var (
	DataConstants            = since3(1) // arrays of numbers other than bytes have a record of their own
	AsmDialects              = since3(2) // inteldialect on inline assembly
	ExternallyInitialized    = since3(3)
	PrefixData               = since3(4)
	Comdats                  = since3(5)
	CmpXchgPairs             = since3(5) // cmpxchg has a failure ordering, and returns a structure
	UntypedMetadata          = since3(6) // the operands of a node are metadata, not typed values
	PrologueData             = since3(6)
	FunctionPersonalities    = since3(7) // the personality belongs to the function, not to each landingpad
	FunctionAttachments      = since3(7)
	ExplicitTypes            = since3(7) // load, getelementptr and calls state the type that their pointer implied
	OperandBundles           = since3(8)
	IFuncs                   = since3(9)
	VariableAttachments      = since3(9)
	SourceNames              = since3(9)
	InRangeIndices           = between(4, 19) // a constant getelementptr marks an index as inrange
	NamedSyncScopes          = since(5)
	VariableAttributes       = since(5)
	DSOLocal                 = since(6)
	MaxDWARFVersionFlag      = since(10) // clang merges the module flag "Dwarf Version" by its maximum
	FunctionAddrSpaces       = since(8)
	ImplicitLocations        = since(8)
	SubprogramFlags          = since(8) // spFlags replaces the boolean fields of a DISubprogram
	Partitions               = since(9)
	ScalableVectors          = since(9)
	AtomicFloatExchange      = since(9)
	WideEnumerators          = since(11) // the value of a DIEnumerator has any width
	ScalableVectorOperations = since(12) // constants and most instructions take scalable vectors
	Poison                   = since(12)
	DSOLocalEquivalents      = since(13) // LLVM 12 parses one, but has no record for it
	AlignedAtomics           = since(13) // cmpxchg and atomicrmw have an alignment
	AMXIntrinsics            = since(13)
	AsmUnwinding             = since(13)
	AnyFailureOrdering       = since(13) // that of a cmpxchg may be stronger than its success ordering
	OptionalOpaquePointer    = since(13) // a module may choose opaque pointers
	NoCFI                    = since(14)
	LargeAlignments          = since(14) // above 2^29 bytes
	AsmElementTypes          = since(14) // an indirect operand of inline assembly has the attribute elementtype
	OpaquePointers           = since(15) // by default
	LabelConstraints         = since(15) // callbr passes no block addresses
	AtomicPointerExchange    = since(15)
	VariableSanitizers       = since(15)
	AssignmentTracking       = since(16)
	PoisonShuffleLanes       = since(17) // an undefined lane of a mask gives poison
	GEPFlags                 = since(19) // nusw and nuw; a constant getelementptr also has a range
	PtrAuth                  = since(19)
	VectorScalarConstants    = since(19) // an integer or float constant has a vector type, and is a splat
	AtomicFloatVectors       = since(19)
	BundleMetadata           = since(20)
	CapturesOnly             = since(21) // nocapture is read as captures(none)
	SourceAtoms              = since(21) // atomGroup and atomRank in a location
	DeactivationSymbols      = since(22) // the fifth operand of ptrauth
	AsmProperties            = since(23) // module assembly is a list of fragments, each with properties
	PreferredAlignments      = since(23) // prefalign on a function
	AtomicIntVectors         = since(23) // atomicrmw on vectors of integers
)

// Rules that LLVM's verifier gained.
var (
	StrictGlobals           = since(4) // no declaration in a comdat or as the target of an alias
	StrictInstructions      = since(4) // bitcast keeps the address space; exception types agree; cmpxchg has two orderings
	DefinedResolvers        = since(16)
	ThreadLocalAddressCheck = since(19)
	FixedSizeConstantGEPs   = since(22)
	NoRecursiveStructs      = since(20)
	StaticCatchArguments    = since(23) // each argument of a catchpad is a constant or an alloca
	SizedVariables          = since(21)
)

// Changes to the bitcode format alone.
var (
	ShortFunctionTypes = since3(1) // a function type has no attribute ID
	RelativeIDs        = since3(2) // module version 1
	AttributeGroups    = since3(3) // instead of bit masks
	TypedLanes         = since3(5) // the index of a lane in a constant states its type
	ExplicitComdats    = since3(7) // the weak and linkonce linkages have new numbers
	Identification     = since3(8) // a block names the producer
	AliasTypes         = since3(8) // an alias states its value type
	BodyOffsets        = since3(8) // in the symbol table, which follows the bodies
	KindBlock          = since3(8) // attachment kinds have their own block
	StringBlobs        = since3(9) // metadata strings share one record
	MetadataIndex      = since(4)  // for lazy reading
	StringTable        = since(5)  // module version 2
	AsmSignatures      = since(14) // inline assembly states its function type
	BlockAddressUsers  = since(15) // a record of the function block
	GUIDList           = since(23) // a record of the module block
)

// Changes to the syntax of assembly alone.
var (
	LinkageBeforeAlias      = since3(6) // weak alias, not alias weak
	ParenthesizedComdat     = since3(6) // comdat($c), not comdat $c
	DILocationSyntax        = since3(7) // !DILocation, not !MDLocation
	ColonAfterLabel         = since3(9) // ; <label>:5:, not ; <label>:5
	TrimmedCategorySections = since(6)  // llvm-as removes the spaces from "__DATA, __objc_catlist"
	InlineExpressions       = since(6)  // a !DIExpression has no number
	NumberedLabels          = since(9)  // 5:, not a comment
	NumberedArguments       = since(10)
	NoDeduplicate           = since(13) // not noduplicates, which only COFF had
	SplatSyntax             = since(20) // splat (i32 1), not <i32 1, i32 1>
	FloatLiterals           = since(23) // decimal for every type, +inf, +qnan, +snan(0x1) and f0x3F800001
	NullSplats              = since(23) // splat (ptr null), not zeroinitializer
	ArgumentComments        = since(23) // /* (nan) */ before the mask of llvm.is.fpclass
)

// AsmPropertyNames has the properties of a fragment of module assembly, in the order of assembly.
var AsmPropertyNames = [...]string{"target_features", "target_cpu"}

// FunctionRecordLengths has the number of operands in the record of a function, without its name, from each release on.
var FunctionRecordLengths = [...]struct {
	Span
	Length int
}{{since3(0), 10}, {since3(4), 11}, {since3(5), 13}, {since3(6), 14}, {since3(7), 15}, {since(6), 16}, {since(8), 17}, {since(9), 19}, {since(23), 20}}
