package container

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

const thinArchiveMagic = "!<thin>\n"

// thinArchiveFormat is not among fileFormats: only a whole file whose path is known has it.
var thinArchiveFormat = &format{name: "thin ar", description: "a thin archive", hasMembers: true, parse: parseThinArchive}

// A memberFile is a file that a thin archive names.
type memberFile struct {
	info fs.FileInfo
	data []byte
}

// parseThinArchive reads each member from its own file, whose path is relative to the archive's directory.
func parseThinArchive(r *reader) {
	files := map[int64][]memberFile{} // by size
	directory, _ := filepath.Split(r.Path)
	for _, e := range readArchiveEntries(r, true) {
		if !e.isMember || r.err != nil {
			continue
		}
		path := filepath.FromSlash(e.name)
		if !filepath.IsAbs(path) {
			path = directory + path // not cleaned, since ".." may follow a symbolic link
		}
		data, err := r.readMemberFile(path, files)
		if err != nil {
			r.setError(e.header, "thin archive member %s: %v", e.name, err)
			return
		}
		child := &Part{Container: r.Format, Path: path, Data: data, parent: r.Part}
		r.Children = append(r.Children, child)
		r.parseChild(child, e.name, e.header, nil)
	}
}

// readMemberFile returns the contents of a regular file. A file that is already in files is not read again, and adds
// nothing to the budget.
func (r *reader) readMemberFile(path string, files map[int64][]memberFile) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	} else if info.Size() > math.MaxInt {
		return nil, errors.New("the file exceeds the address space")
	}
	for _, f := range files[info.Size()] {
		if os.SameFile(f.info, info) {
			return f.data, nil
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size()) // no more is read, since a file of the kernel may never end
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	files[info.Size()] = append(files[info.Size()], memberFile{info, data})
	r.budget += maxDepth * info.Size()
	return data, nil
}
