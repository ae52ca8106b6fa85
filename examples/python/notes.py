from premise import Client

with Client() as client:
    notes = client.memory.scope("notes")
    notes.remember("Ann moved to Lyon", id="home", source="mail:ann")
    notes.correct("home", "Ann moved to Nice")
    print(notes.recall("where did Ann move?", k=1).results[0].text)

    outage = client.beliefs.workspace("outage")
    outage.add("disk", statement="The disk is full")
    outage.add("logs", statement="The logs filled it", needs=["disk"])
    outage.report("disk", score=0)
    print(outage.get("logs").status)
