package module

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bitcode/bitcode/module/internal/store"
)

// This file copies a body whole: every node keeps its index, and only the references to the module are translated.

// mapBody returns the mapping of the body of f.
func (mp *Mapper) mapBody(f *Function) store.Body {
	from := &f.body
	body := *from
	// Edits can leave entries that nothing uses, or that several nodes share.
	if !mp.MovesBodies || mp.from == mp.to || mp.from.store.Edits&store.EditedBodies != 0 {
		body = mp.cloneUsedParts(f)
	}
	var locationCount, attachmentCount uint32 // how many entries of the side tables are translated
	side := body.Side
	for i := range body.Nodes {
		n := &body.Nodes[i]
		if n.Type != voidIndex {
			n.Type = mp.mapTypeIndex(n.Type)
		}
		if !mp.sameDialect {
			n.Form = 0
		}
		operands, originals := body.Operands(n), from.Operands(&from.Nodes[i])
		for k := range operands {
			if r := originals[k]; r.Tag() >= store.Global {
				operands[k] = mp.mapRef(r)
			}
		}
		switch auxKinds[n.Op] {
		case auxCall:
			header := from.Call(n)
			body.Pool[n.Aux()] = store.Ref(mp.mapTypeIndex(header.Signature))
			attributes, found := mp.lookupAttributes(int(header.Attributes))
			if !found {
				attributes = uint32(mp.MapAttributes(mp.from.attributes[header.Attributes]).Index())
			}
			body.Pool[n.Aux()+1] = store.Ref(attributes)
		case auxType:
			n.SetAux(mp.mapTypeIndex(n.Aux()))
		case auxScope:
			n.SetAux(mp.mapSyncScope(n.Aux()))
		}
		if side == nil {
			continue
		}
		if i < len(side.AttachedAt) && side.AttachedAt[i].Len > 0 {
			span := side.AttachedAt[i]
			for ; attachmentCount < span.Start+span.Len; attachmentCount++ {
				a := &side.Attached[attachmentCount]
				a.Kind, a.Node = mp.mapAttachmentKind(a.Kind), mp.mapRef(a.Node)
			}
			if span.Len > 1 && mp.isRenumberingKinds {
				sortAttachments(store.In(side.Attached, span))
			}
		}
		for ; i < len(side.LocationAt) && locationCount < side.LocationAt[i]; locationCount++ {
			l := &side.Locations[locationCount]
			l.Scope, l.InlinedAt = mp.mapRef(l.Scope), mp.mapRef(l.InlinedAt)
			if !mp.sameDialect {
				l.Form, l.Extra = 0, 0
			}
		}
	}
	if side != nil {
		mp.mapSideMaps(side)
	}
	return body
}

// cloneUsedParts returns a copy of the body of f without what only its removed instructions refer to. The locations and
// the attachments of the copy are in the order of its nodes.
func (mp *Mapper) cloneUsedParts(f *Function) store.Body {
	from := &f.body
	body := from.Clone()
	side := body.Side
	if side == nil {
		return body
	}
	clear(side.LocationAt)
	clear(side.AttachedAt)
	side.Locations, side.Attached = make([]store.Location, 0, len(side.Locations)), make([]store.Attachment, 0, len(side.Attached))
	for i := range body.Nodes {
		if side.Links != nil && mp.from != mp.to && (Inst{f, int32(i)}).IsRemoved() {
			body.Nodes[i] = store.Node{Op: uint8(OpUnreachable)}
			delete(side.Bundles, int32(i))
			delete(side.Extra, int32(i))
			continue
		}
		if list := from.Side.Attachments(i); len(list) > 0 {
			side.SetAttachments(i, list)
		}
		if location := from.Side.Location(i); location != nil {
			side.SetLocation(i, *location)
		}
	}
	return body
}

// mapSideMaps translates the bundles and the unknown operands of a body.
func (mp *Mapper) mapSideMaps(side *store.Side) {
	if side.Bundles != nil {
		for _, i := range slices.Collect(maps.Keys(side.Bundles)) {
			side.Bundles[i] = mp.mapBundles(side.Bundles[i])
		}
	}
	// Unknown operands follow the optional ones, so they are valid only with the record variant.
	if len(side.Extra) > 0 && !mp.sameDialect {
		side.Extra = nil
		if k := slices.IndexFunc(side.Unknown, func(note store.Unknown) bool { return !note.IsDefault }); k >= 0 {
			mp.to.store.EditBlocker = cmp.Or(mp.to.store.EditBlocker, &store.EditBlocker{Text: side.Unknown[k].Text})
		}
	}
}

func (mp *Mapper) mapBundles(bundles []store.Bundle) []store.Bundle {
	mapped := slices.Clone(bundles)
	for k := range mapped {
		mapped[k].Tag = mapName(&mp.bundleTags, mp.from.store.BundleTags, &mp.to.store.BundleTags, mapped[k].Tag)
	}
	return mapped
}

func (mp *Mapper) mapSyncScope(scope uint32) uint32 {
	if scope <= store.SystemScope {
		return scope
	}
	return mapName(&mp.syncScopes, mp.from.store.SyncScopes, &mp.to.store.SyncScopes, scope)
}

func (mp *Mapper) mapAttachmentKind(kind uint32) uint32 {
	if int(kind) >= len(mp.attachmentKinds) {
		mapName(&mp.attachmentKinds, mp.from.store.AttachmentKinds, &mp.to.store.AttachmentKinds, kind)
		mp.isRenumberingKinds = !slices.IsSorted(mp.attachmentKinds)
	}
	return mp.attachmentKinds[kind]
}

// sortAttachments sorts by kind, as LLVM keeps them.
func sortAttachments(list []store.Attachment) {
	slices.SortStableFunc(list, func(a, b store.Attachment) int { return cmp.Compare(a.Kind, b.Kind) })
}
