package migrate

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// convertGlobal converts the properties of a global. Those that the target lacks and that matter are left to checkModule.
func (c *converter) convertGlobal(g *module.Global) {
	c.convertLinkage(g)
	g.DSOLocal = c.has(spec.DSOLocal) && (g.DSOLocal || g.IsImplicitlyDSOLocal())
	if !c.has(spec.UnnamedAddrs.Row(uint64(g.UnnamedAddr)).Span) {
		g.UnnamedAddr = module.NamedAddr
	}
	if g.DLLStorage == module.DLLImport && g.Linkage == module.ExternWeak {
		c.require(spec.WeakImports, "dllimport with extern_weak")
	}
	if g.Linkage == module.Private && g.Comdat != nil && g.Comdat.Name == g.Name() && !c.has(spec.PrivateComdatKeys) {
		g.Linkage = module.Internal
	}
	if g.Comdat != nil && g.Comdat.Selection == module.SelectNoDeduplicate && c.loses(spec.NoDeduplicate) && !isCOFF(c.to.Triple) {
		g.Comdat = nil // it only tied the members together for the linker's garbage collection
	}
	attachments := c.storage.Attachments(g)
	*attachments = c.convertAttachmentList(*attachments, module.Inst{})
	if v := g.Value().Variable(); v != nil {
		if !c.has(spec.VariableSanitizers) {
			v.Sanitizer &= module.SanitizeMemtag // the others only concern instrumentation
		}
		if !c.has(spec.VariableAttachments) {
			*attachments = nil
		}
	}
	if alias := g.Value().Alias(); alias != nil && g.Linkage == module.AvailableExternally {
		c.require(spec.ExternalAliases, "available_externally aliases")
	}
	if alias := g.Value().Alias(); alias != nil && alias.IsIFunc() && c.loses(spec.DefinedResolvers) {
		resolver := alias.Target()
		if e := resolver.Expr(); e.Op == module.OpBitCast {
			resolver = e.Operands[0]
		}
		if resolver.Function() == nil {
			c.require(spec.DefinedResolvers, "an ifunc whose resolver is not a function")
		}
	}
	if f := g.Value().Function(); f != nil {
		if f.IsIntrinsic() && f.Signature().Result().IsIdentified() && c.gains(spec.UpgradedStructResults) {
			c.refuse("intrinsics that return an identified structure")
		}
		f.SetAttributes(c.dropMisplacedAttributes(f.Attributes(), f.Signature(), f.IsIntrinsic()))
		if !c.has(spec.PreferredAlignments) {
			f.PreferredAlign = 0
		}
		if f.IsDeclaration() && !c.has(spec.DeclarationSubprograms) {
			f.SetAttachment("dbg")
		}
		if f.IsDeclaration() && !c.has(spec.VariableAttachments) {
			*attachments = nil
		}
	}
}

func isCOFF(triple string) bool {
	isPartOfTriple := func(system string) bool { return strings.Contains(triple, system) }
	return slices.ContainsFunc([]string{"-windows", "-win32", "-mingw", "-cygwin", "-uefi"}, isPartOfTriple) && !strings.HasSuffix(triple, "-elf")
}

// convertLinkage replaces the linkages of LLVM 3.6 and earlier.
func (c *converter) convertLinkage(g *module.Global) {
	row := spec.Linkages.Row(uint64(g.Linkage))
	if !c.has(row.Span) {
		switch g.Linkage {
		case module.DLLImportLinkage:
			g.Linkage, g.DLLStorage = module.External, module.DLLImport
		case module.DLLExportLinkage:
			g.Linkage, g.DLLStorage = module.External, module.DLLExport
		case module.LinkerPrivate, module.LinkerPrivateWeak:
			g.Linkage = module.Private
		case module.LinkOnceODRAutoHide:
			g.Linkage = module.LinkOnceODR
		default:
			for number, current := range spec.Linkages {
				if current.Keyword == row.Keyword && c.has(current.Span) {
					g.Linkage = module.Linkage(number)
				}
			}
			c.addImplicitComdat(g)
		}
	}
	if g.Linkage.IsLocal() {
		g.Visibility, g.DLLStorage = module.DefaultVisibility, module.NoDLLStorage
	}
}

// addImplicitComdat states the comdat that a weak or linkonce linkage implied, if the object format has comdats.
func (c *converter) addImplicitComdat(g *module.Global) {
	triple := c.to.Triple
	isMachO := strings.Contains(triple, "darwin") || strings.Contains(triple, "macos") || strings.Contains(triple, "-ios")
	if !isMachO && !spec.Comdats.In(c.source) && g.Value().Alias() == nil && !g.IsDeclaration() && g.Name() != "" {
		g.Comdat = c.to.NewComdat(g.Name(), module.SelectAny)
	}
}
