import cdep
import pytest
import sheets
from cdep.meta.overlap import find_overlaps


def renamed(study, name, template, start=0):
    names = [template.format(number) for number in range(start, start + len(study.samples))]
    return cdep.Study(study.expression.set_axis(names, axis=1), names[:6], names[6:], name)


def overlaps_of(*studies):
    return find_overlaps({study.name: study.outline for study in studies})


def test_equal_names_are_not_overlap():
    first, second = sheets.simulated(2)
    assert overlaps_of(renamed(first, "a", "S{}"), renamed(second, "b", "S{}")) == ({}, {})


def test_one_accession_is_one_sample_whatever_its_values():
    first, second = sheets.simulated(2)
    studies = renamed(first, "a", "GSM{}"), renamed(second, "b", "gsm{}_liver.CEL")
    for order in (studies, studies[::-1]):
        overlaps, conflicts = overlaps_of(*order)
        assert (list(overlaps), conflicts) == (["b"], {})
        assert not overlaps["b"].usable


def test_values_are_recognised_in_any_order_of_genes():
    (study,) = sheets.simulated(1)
    smaller = cdep.Study(study.expression[::-1], study.case[:3], study.control[:2], "a")
    overlaps, _ = overlaps_of(smaller, study)
    assert overlaps["a"].counted_in == dict.fromkeys(smaller.samples, study.name)


def test_an_accession_with_two_labels_is_a_conflict():
    first, second = sheets.simulated(2)
    _, conflicts = overlaps_of(renamed(first, "a", "GSM{}"), renamed(second, "b", "GSM{}", 10))
    assert "case 'GSM10' is the same sample as the control 'GSM10' of study 'a'" in conflicts["b"]


def test_a_study_and_its_copy_are_one_study():
    (study,) = sheets.simulated(1)
    with pytest.raises(cdep.InputError, match=r"only one study.*shares 11 sample"):
        cdep.meta.cdep([study, renamed(study, "the copy", "S{}")])
