package module

// A SummaryKind is the kind of link-time optimization that a module's summary is for.
type SummaryKind uint8

// The kinds of summary.
const (
	NoSummary   SummaryKind = iota
	ThinSummary             // -flto=thin
	FullSummary             // -flto
)

// LTO says which data for link-time optimization the encoder writes with a module. A decoder sets it to what the file
// had. It holds no summary: the encoder computes one for the module's release, unless the decoded one is still valid.
type LTO struct {
	Summary SummaryKind
	// HasHash adds the module hash, without which the linker does not cache the module's ThinLTO results.
	HasHash bool
}
