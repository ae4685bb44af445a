package container

import (
	"runtime"

	"github.com/bitcode/bitcode/records/outline"
)

// An Option adjusts parsing or writing.
type Option func(*options)

type options struct {
	path        string
	workers     int
	readOutline func(stream []byte) (*outline.Outline, error)
}

// WithPath gives [Parse] the path of the file, and thereby allows it to read the members of a thin archive, which must be
// regular files. Without it, Parse opens no file.
func WithPath(path string) Option { return func(o *options) { o.path = path } }

// WithWorkers sets how many goroutines read symbols for an archive's index. The default, or 0, is GOMAXPROCS.
func WithWorkers(n int) Option { return func(o *options) { o.workers = n } }

// WithOutlineReader replaces [outline.Read] as the source of a stream's symbols for an archive's index, for example to
// set [outline.Module.ArgumentSizes]. Several goroutines may call read at once.
func WithOutlineReader(read func(stream []byte) (*outline.Outline, error)) Option {
	return func(o *options) { o.readOutline = read }
}

func applyOptions(opts []Option) options {
	o := options{readOutline: func(stream []byte) (*outline.Outline, error) { return outline.Read(stream) }}
	for _, apply := range opts {
		apply(&o)
	}
	if o.workers <= 0 {
		o.workers = runtime.GOMAXPROCS(0)
	}
	return o
}
