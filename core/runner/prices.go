package runner

// This file makes sure that a limit in dollars can be measured.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// unpricedServices returns the keys of the services that a run would call, and that lack a price.
func (p *Plan) unpricedServices(ctx context.Context) (keys []string, _ error) {
	s := p.Spec
	_ = s.EachComponent(func(key string, kind plugin.Kind, c *spec.Component) error {
		if slices.Contains(p.services, key) && !c.Choice().HasPrice(kind) {
			keys = append(keys, key)
		}
		return nil
	})
	if len(keys) == 0 {
		return nil, nil
	}
	session := p.runner.Host.Rehearsal(p.setting(p.Spec.Seed))
	defer session.Close(ctx)
	used, err := p.load(ctx, session)
	return slices.DeleteFunc(keys, func(key string) bool { return used[key] == nil }), err
}

// NoPrice says which services have no price, and how to give them one.
func NoPrice(keys []string) string {
	return fmt.Sprintf("calls to %s have no price; add price: {input: DOLLARS, output: DOLLARS} there, "+
		"for a million tokens, with 0 for a server that costs nothing", strings.Join(keys, " and "))
}

func (s *Sweep) checkBudget() error {
	if s.experiment.Budget.Dollars != nil && len(s.Unpriced) > 0 {
		return s.experiment.Errorf("budget.dollars", "cannot be kept, since %s", NoPrice(s.Unpriced))
	}
	return nil
}

// checkLedger refuses a budget in dollars for a folder on which an unknown amount has been spent.
func (s *Sweep) checkLedger(f result.Folder) error {
	if s.experiment.Budget.Dollars == nil {
		return nil
	}
	ledger, err := result.OpenLedger(f)
	if err != nil {
		return &result.FolderError{Err: err}
	}
	total, _ := ledger.Spent("")
	if total.UnpricedCalls > 0 {
		return s.experiment.Errorf("budget.dollars", "cannot be kept, since %d calls for %s were made with no price; "+
			"choose another folder with --out, where the replies in the cache cost nothing", total.UnpricedCalls, f.Dir)
	}
	return nil
}

// markOtherPrices marks the calls of an earlier result as unpriced, if one of its services had another
// price then, or none. Its dollars would otherwise pass a gate that today's price fails.
func (r *run) markOtherPrices() {
	then, err := result.Read[result.Provenance](r.folder, result.ProvenanceFile)
	if err != nil {
		return
	}
	for _, c := range then.Components {
		now := r.used[c.Key]
		if now == nil || !now.Traits().Service {
			continue
		}
		before, _ := host.Choice{Options: c.Options}.Controls()
		after, _ := now.Choice.Controls()
		if before.Price != after.Price {
			r.Usage.UnpricedCalls = r.Usage.Calls
		}
	}
}
