package runner

// This file makes sure that a limit in dollars can be measured.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/contract"
)

// unpricedServices returns the keys of the services that a run would call, and that have no price.
func unpricedServices(ctx context.Context, p *Plan) ([]string, error) {
	var keys []string
	s := p.Spec
	_ = s.EachComponent(func(key string, kind contract.Kind, c *spec.Component) error {
		if slices.Contains(p.resolved.services, key) && !host.HasPrice(c.Choice(), kind) {
			keys = append(keys, key)
		}
		return nil
	})
	if len(keys) == 0 {
		return nil, nil
	}

	// A spec may name a service that its run never calls.
	session := p.newDryRunSession()
	defer session.Close(ctx)
	used, err := loadComponents(ctx, p, session)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(keys, func(key string) bool { return used.byKey[key] == nil }), nil
}

// NoPrice says which services have no price, and how to give them one.
func NoPrice(keys []string) string {
	return fmt.Sprintf("calls to %s have no price; add price: {input: DOLLARS, output: DOLLARS} there, "+
		"for a million tokens, with 0 for a server that costs nothing", strings.Join(keys, " and "))
}

// checkPrices refuses a budget in dollars if some service has no price.
func (s *Sweep) checkPrices() error {
	if s.experiment.Budget.Dollars == nil || len(s.Unpriced) == 0 {
		return nil
	}
	return s.experiment.Errorf("budget.dollars", "cannot be kept, since %s", NoPrice(s.Unpriced))
}

// checkLedger refuses a budget in dollars for a folder on which an unknown amount has been spent.
func (s *Sweep) checkLedger(f store.Folder) error {
	if s.experiment.Budget.Dollars == nil {
		return nil
	}
	ledger, err := store.OpenLedger(f)
	if err != nil {
		return &store.FolderError{Err: err}
	}
	total, _ := ledger.Spent("")
	if total.UnpricedCalls == 0 {
		return nil
	}
	return s.experiment.Errorf("budget.dollars", "cannot be kept, since %d calls for %s were made with no price; "+
		"choose another folder with --out, where the replies in the cache cost nothing", total.UnpricedCalls, f.Dir)
}

// pricesHaveChanged reports whether one of a run's services had another price, or none, when the result in the
// run's folder was made.
func pricesHaveChanged(folder store.Folder, used *components) bool {
	provenance, err := store.Read[store.Provenance](folder, store.ProvenanceFile)
	if err != nil {
		return false
	}
	for _, then := range provenance.Components {
		now := used.byKey[then.Key]
		if now == nil || !now.IsService() {
			continue
		}
		// Options that cannot be read give no price.
		before, _ := host.ControlsOf(component.Choice{Options: then.Options})
		after, _ := host.ControlsOf(now.Choice())
		if before.Price != after.Price {
			return true
		}
	}
	return false
}
