package generate

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/records/dump"
)

// Corpus returns a few small inputs for each target of package fuzz, by its name. They are the same on every call.
func Corpus() (map[string][][]byte, error) {
	pexes, pexeErr := generateSmallFiles(module.PNaCl())
	modules, moduleErr := generateSmallFiles(module.LLVM(22), module.LLVM(14))
	if err := errors.Join(pexeErr, moduleErr); err != nil {
		return nil, err
	}
	var choices, dumps [][]byte
	for k, s := 0, Seed(0); k < 8; k++ {
		noise := make([]byte, 64<<(k%6))
		for i := range noise {
			noise[i] = byte(s.Choose(256))
		}
		choices = append(choices, noise)
	}
	wrapped := embedInWrapper(modules[0])
	for _, file := range [][]byte{pexes[0], pexes[1], wrapped} {
		streams, err := container.Find(file)
		if err != nil {
			return nil, err
		}
		var lines bytes.Buffer
		if err := dump.JSON(&lines, streams[0]); err != nil {
			return nil, err
		}
		dumps = append(dumps, lines.Bytes())
	}
	texts, err := disassembleFiles(pexes[0], modules[0], modules[1])
	if err != nil {
		return nil, err
	}
	stream := pexes[0]
	return map[string][][]byte{
		"FuzzBits":      choices[:4],
		"FuzzRecords":   slices.Concat(pexes[:3], modules[:3]),
		"FuzzAssemble":  dumps,
		"FuzzUnmarshal": slices.Concat(pexes[:2], modules[:2]),
		"FuzzContainer": {
			slices.Concat(wrapped, modules[0]), embedInWasm(stream), embedInDXBC(modules[0]), embedInELF(stream), embedInArchive(stream, embedInELF(stream)),
		},
		"FuzzPexe":    slices.Concat(pexes, choices),
		"FuzzBitcode": slices.Concat(modules, choices),
		"FuzzParse":   texts,
		"FuzzPasses":  choices,
	}, nil
}

// generateSmallFiles returns some files of each dialect that have 20 to 60 instructions.
func generateSmallFiles(dialects ...module.Dialect) (files [][]byte, err error) {
	const filesPerDialect, minInsts, maxInsts = 4, 20, 60
	for seed := uint64(0); len(files) < filesPerDialect*len(dialects); seed++ {
		m, insts := Module(Seed(seed), dialects[len(files)%len(dialects)]), 0
		for f := range m.Functions() {
			insts += f.InstIndexLimit()
		}
		if minInsts <= insts && insts <= maxInsts {
			file, err := bitcode.Encode(m)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

func disassembleFiles(files ...[]byte) (texts [][]byte, err error) {
	for _, data := range files {
		file, err := bitcode.Parse(data)
		if err != nil {
			return nil, err
		}
		m, err := file.OnlyModule()
		if err != nil {
			return nil, err
		}
		var text bytes.Buffer
		if err := ll.Print(&text, m); err != nil {
			return nil, err
		}
		texts = append(texts, text.Bytes())
	}
	return texts, nil
}

func encodeWords(values ...int) (data []byte) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, uint32(v))
	}
	return data
}

func embedInWrapper(stream []byte) []byte {
	return append(encodeWords(0x0b17c0de, 0, 20, len(stream), 7), stream...)
}

func embedInArchive(members ...[]byte) []byte {
	file := []byte("!<arch>\n")
	for k, member := range members {
		file = fmt.Appendf(file, "%-16s%-32d%-10d`\n%s", fmt.Sprint(k, ".o/"), 0, len(member), member)
		file = append(file, "\n"[:len(member)%2]...)
	}
	return file
}

const sectionName = ".llvmbc"

func embedInWasm(stream []byte) []byte {
	section := slices.Concat([]byte{byte(len(sectionName))}, []byte(sectionName), stream)
	return append(binary.AppendUvarint([]byte("\x00asm\x01\x00\x00\x00\x00"), uint64(len(section))), section...)
}

func embedInDXBC(stream []byte) []byte {
	program := slices.Concat(encodeWords(0x60, 6+len(stream)/4), []byte("DXIL"), encodeWords(0x100, 16, len(stream)), stream)
	header := encodeWords(0, 0, 0, 0, 1, 44+len(program), 1, 36)
	return slices.Concat([]byte("DXBC"), header, []byte("DXIL"), encodeWords(len(program)), program)
}

func embedInELF(stream []byte) []byte {
	const names, headerSize, sectionSize = "\x00" + sectionName + "\x00", 52, 40
	const start = headerSize + 3*sectionSize
	var file bytes.Buffer
	_ = binary.Write(&file, binary.LittleEndian, struct {
		elf.Header32
		Sections [3]elf.Section32
	}{elf.Header32{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 1, 1, 1}, Type: uint16(elf.ET_REL), Version: 1,
		Shoff: headerSize, Ehsize: headerSize, Shentsize: sectionSize, Shnum: 3, Shstrndx: 1,
	}, [3]elf.Section32{
		1: {Type: uint32(elf.SHT_STRTAB), Off: start, Size: uint32(len(names))},
		2: {Name: 1, Type: uint32(elf.SHT_PROGBITS), Off: start + uint32(len(names)), Size: uint32(len(stream))},
	}})
	return slices.Concat(file.Bytes(), []byte(names), stream)
}
