package spec

// Changes to what the parser of assembly accepts.
var (
	ZeroAlignments       = until(10) // align 0 is no alignment
	AggregateExpressions = until(15) // extractvalue and insertvalue are constant expressions, which are always folded
	TypedPointers        = until(17) // i8* is a type of its own, and not a synonym of ptr
	SeparateFastFlags    = since(6)  // fast sets the other fast-math flags, and has no bit of its own
	TypedAttributes      = since(12) // byval and its like must state their type

	// Upgrading a lifetime marker also declares one that is overloaded on the type of the size, and is never called.
	SizeOverloadedMarkers = between(22, 23)
)
