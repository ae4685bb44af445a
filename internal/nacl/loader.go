package nacl

// A finalized pexe has exactly one of these entry points.
const (
	EntryFunction    = "_start"           // the external function of an executable
	SharedObjectRoot = "__pnacl_pso_root" // the variable of a shared object, which is external by its name alone
)

// MaxAlignment is the largest alignment of a variable or an alloca that PNaCl's reader accepts, in bytes.
const MaxAlignment = 1 << 29

// A RecordChecker is the source of a module that was decoded from a pexe.
type RecordChecker interface {
	// CheckRecords returns an error for the first record in the file that the decoder accepted but PNaCl rejects, or
	// nil. All function bodies must be loaded.
	CheckRecords() error
}
