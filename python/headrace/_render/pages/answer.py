"""What a sweep found, in a few sentences: what is best, by how much, and how sure that is."""

from collections.abc import Sequence

from headrace._render.pages.best import Contest, Winner

_MOST_SENTENCES = 3


def answer_of(contests: Sequence[Contest]) -> list[str]:
    """Each group of rivals first gets its main result. Any room left goes to the further ones."""
    placed = [
        (rank, contest.title, winner)
        for contest in contests
        for rank, winner in enumerate(contest.winners)
        if winner.lead
    ]
    placed.sort(key=lambda each: each[0])
    sentences = [_sentence(title, winner) for _, title, winner in placed[:_MOST_SENTENCES]]
    if any(rank == 0 for rank, _, _ in placed[_MOST_SENTENCES:]):
        sentences.append("The report ranks further groups of points.")
    return sentences


def _sentence(title: str, winner: Winner) -> str:
    where = f" at {title}" * bool(title)
    marks = f" ({'; '.join(winner.marks)})" * bool(winner.marks)
    return (
        f"{winner.criterion}{where} is best with {winner.setting}: {winner.value}{marks}, "
        f"which is {winner.lead}; {winner.standing}."
    )
