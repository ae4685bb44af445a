package outline

// ListLocalSymbols returns the symbols that module-level assembly for a target defines without making them global or weak.
func ListLocalSymbols(assembly, triple string) (names []string) {
	if assembly == "" {
		return nil
	}
	for _, symbol := range (&Module{Triple: triple, assembly: assembly}).scanAssembly() {
		if symbol.Type == 't' {
			names = append(names, symbol.Name)
		}
	}
	return names
}
